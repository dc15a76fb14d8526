"""Turns values and matplotlib's figures into data by MIME type. interpreter.py runs in the same scope."""
import base64
import importlib.util
import io
import json
import sys

REPR_METHODS = {
    "text/html": "_repr_html_",
    "text/markdown": "_repr_markdown_",
    "text/latex": "_repr_latex_",
    "image/svg+xml": "_repr_svg_",
    "image/png": "_repr_png_",
    "image/jpeg": "_repr_jpeg_",
    "application/pdf": "_repr_pdf_",
    "application/json": "_repr_json_",
    "application/javascript": "_repr_javascript_",
}


def forms_of(value):
    forms = {"text/plain": repr(value)}
    figures = sys.modules.get("matplotlib.figure")
    if figures and isinstance(value, figures.Figure):
        forms["image/png"] = render(value)
    for mime, method in REPR_METHODS.items():
        forms.setdefault(mime, ask(value, method))
    bundle = ask(value, "_repr_mimebundle_", include=None, exclude=None)
    if isinstance(bundle, dict):
        forms.update(bundle)
    return {str(mime): as_text(data) for mime, data in forms.items() if data is not None}


def ask(value, method, **arguments):
    # Looking at the type passes over classes, and objects that claim to have every attribute.
    if not callable(getattr(type(value), method, None)):
        return None
    try:
        data = getattr(value, method)(**arguments)
    except NotImplementedError:
        return None
    except Exception as error:
        print(f"{type(value).__name__}.{method} failed: {error!r}", file=sys.stderr)
        return None
    # The second of a pair is metadata.
    return data[0] if isinstance(data, tuple) and len(data) == 2 else data


def as_text(data):
    if isinstance(data, (bytes, bytearray)):
        return base64.b64encode(data).decode()
    return data if isinstance(data, str) else json.dumps(data, default=repr)


def render(figure):
    """Also closes the figure, so that it is shown once."""
    image = io.BytesIO()
    try:
        figure.savefig(image, format="png", bbox_inches="tight")
    finally:
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close(figure)
    return image.getvalue()


def open_figures():
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []


class PyplotHook:
    """Replaces pyplot.show once it is imported. Unlike a backend of our own, this outlasts matplotlib.use("Agg")."""

    def __init__(self, show):
        self.show = show

    def find_spec(self, name, *_):
        if name != "matplotlib.pyplot":
            return None
        sys.meta_path.remove(self)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            sys.meta_path.insert(0, self)
        if spec:
            load = spec.loader.exec_module

            def load_and_replace(module):
                load(module)
                module.show = lambda *_, **__: self.show()

            spec.loader.exec_module = load_and_replace
        return spec
