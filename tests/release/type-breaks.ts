// Finds what a program could do with one release's types and cannot do with another's. Plain assignability will not do:
// it lets an optional member go, takes a method's narrowed parameter, and refuses a new method on a handle.
import ts from "typescript";

/** Who makes values of a type. A type that is only named may be made by either, so it must just keep its members. */
type Maker = "user" | "sandport" | "either";
const OTHER: Record<Maker, Maker> = { user: "sandport", sandport: "user", either: "either" };

/** Users pass these back, but never make one. */
const HANDLES = new Set(["SandboxBase", "ProviderBase"]);
/** Unions that later releases may add to. */
const OPEN = new Set(["Capability", "ErrorCode"]);

/** The path to a break and its kind, or undefined for none. */
type Break = string | undefined;

/** One line for each export of `before` that `after` has lost or narrowed. */
export function typeBreaks(checker: ts.TypeChecker, before: ts.SourceFile, after: ts.SourceFile): string[] {
  const known = new Map<ts.Type, Map<ts.Type, Partial<Record<Maker, Break>>>>();
  const show = (type: ts.Type): string => checker.typeToString(type);

  function modules(old: ts.Symbol, now: ts.Symbol): string[] {
    return checker.getExportsOfModule(old).flatMap(({ name }) => {
      const [was, is] = [old, now].map((module) => {
        const symbol = checker.tryGetMemberInModuleExports(name, module);
        return symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      });
      if (!was || !is) return `${name} is gone`;
      if (was.flags & ts.SymbolFlags.ValueModule) return modules(was, is).map((line) => `${name}.${line}`);
      const found =
        was.flags & ts.SymbolFlags.Value
          ? compare(checker.getTypeOfSymbol(was), checker.getTypeOfSymbol(is), "sandport")
          : compare(checker.getDeclaredTypeOfSymbol(was), checker.getDeclaredTypeOfSymbol(is), "either");
      return found ? name + found : [];
    });
  }

  function compare(old: ts.Type, now: ts.Type, maker: Maker): Break {
    if (old === now) return undefined;
    const byNow = known.get(old) ?? new Map();
    const verdicts = byNow.get(now) ?? {};
    known.set(old, byNow.set(now, verdicts));
    if (maker in verdicts) return verdicts[maker];
    // A type that holds itself is sound until something else in it is not.
    verdicts[maker] = undefined;
    verdicts[maker] = byKind(old, now, maker);
    return verdicts[maker];
  }

  function byKind(old: ts.Type, now: ts.Type, maker: Maker): Break {
    // What depends on a type parameter is compared in the instances that the program lists.
    if (old.flags & ts.TypeFlags.Instantiable) return undefined;
    if (old.isUnion() || now.isUnion()) return unions(old, now, maker);
    if (isOurObject(old) && isOurObject(now)) return objects(old, now, isHandle(old) ? "sandport" : maker);
    if (isReference(old) && isReference(now) && old.target === now.target) {
      const nowArguments = checker.getTypeArguments(now);
      return first(checker.getTypeArguments(old), (type, index) => compare(type, nowArguments[index] ?? type, maker));
    }
    const [source, target] = maker === "sandport" ? [now, old] : [old, now];
    const lostUndefined = maker === "user" && old === checker.getUndefinedType();
    return checker.isTypeAssignableTo(source, target) && !lostUndefined
      ? undefined
      : ` was ${show(old)}, is ${show(now)}`;
  }

  function unions(old: ts.Type, now: ts.Type, maker: Maker): Break {
    const [olds, nows] = [membersOf(old), membersOf(now)];
    // Comparing with a literal that a union no longer has is an error too.
    const kept = maker === "sandport" ? olds.filter((type) => type.isStringLiteral()) : olds;
    const lost = first(kept, (was) => anyFits(was, nows, (is) => compare(was, is, maker), "no longer has"));
    if (lost || maker !== "sandport" || OPEN.has(old.aliasSymbol?.name ?? "")) return lost;
    return first(nows, (is) => anyFits(is, olds, (was) => compare(was, is, maker), "may now be"));
  }

  function anyFits(member: ts.Type, others: ts.Type[], check: (other: ts.Type) => Break, verb: string): Break {
    if (others.some((other) => check(other) === undefined)) return undefined;
    const alike = member.flags & ts.TypeFlags.StructuredType && others.find(({ flags }) => flags === member.flags);
    return alike ? check(alike) : ` ${verb} ${show(member)}`;
  }

  function objects(old: ts.Type, now: ts.Type, maker: Maker): Break {
    const [olds, nows] = [propertiesOf(old), propertiesOf(now)];
    const changed = first([...olds], ([key, was]) => {
      const is = nows.get(key);
      if (!is) return `.${was.name} is gone`;
      if (maker === "sandport" && isOptional(is) && !isOptional(was)) return `.${was.name} may now be absent`;
      return under(`.${was.name}`, compare(checker.getTypeOfSymbol(was), checker.getTypeOfSymbol(is), maker));
    });
    const demanded = [...nows].find(([key, is]) => !isOptional(is) && isOptional(olds.get(key)));
    const [oldIndex, nowIndex] = [old.getStringIndexType(), now.getStringIndexType()];
    return (
      changed ??
      (maker === "user" && demanded ? `.${demanded[1].name} is now required` : undefined) ??
      (oldIndex && under("[key]", nowIndex ? compare(oldIndex, nowIndex, maker) : " is gone")) ??
      overloads(old.getCallSignatures(), now.getCallSignatures(), maker) ??
      overloads(old.getConstructSignatures(), now.getConstructSignatures(), maker)
    );
  }

  function overloads(olds: readonly ts.Signature[], nows: readonly ts.Signature[], maker: Maker): Break {
    return first(olds, (was, index) => {
      const tried = nows.map((is) => signatures(was, is, maker));
      return tried.includes(undefined) ? undefined : (tried[index] ?? " has lost a signature");
    });
  }

  function signatures(old: ts.Signature, now: ts.Signature, maker: Maker): Break {
    const changed = first(old.parameters, (was, index) => {
      const is = now.parameters[index];
      const found = is ? compare(checker.getTypeOfSymbol(was), checker.getTypeOfSymbol(is), OTHER[maker]) : " is gone";
      return under(`(${was.name})`, found);
    });
    const demanded = now.parameters.slice(old.parameters.length).find(({ valueDeclaration: node }) => {
      return node && ts.isParameter(node) && !checker.isOptionalParameter(node) && !node.dotDotDotToken;
    });
    if (!changed && demanded && maker === "sandport") return `(${demanded.name}) is now required`;
    return changed ?? under("()", compare(old.getReturnType(), now.getReturnType(), maker));
  }

  /** As opposed to a primitive, or a class or interface of a library's, such as a promise. */
  function isOurObject(type: ts.Type): boolean {
    if (!(type.flags & ts.TypeFlags.StructuredType) || checker.isTupleType(type)) return false;
    const symbol = type.getSymbol();
    if (!symbol || !(symbol.flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.Class))) return true;
    return symbol.declarations?.[0]?.getSourceFile().fileName.includes("/node_modules/sandport/") ?? false;
  }

  const [old, now] = [before, after].map((file) => checker.getSymbolAtLocation(file));
  if (!old || !now) throw new Error("Both files must be modules.");
  return modules(old, now);
}

const membersOf = (type: ts.Type): ts.Type[] => (type.isUnion() ? type.types : [type]);
const isOptional = (symbol: ts.Symbol | undefined): boolean => !symbol || (symbol.flags & ts.SymbolFlags.Optional) > 0;
const isReference = (type: ts.Type): type is ts.TypeReference =>
  (type.flags & ts.TypeFlags.Object) > 0 && ((type as ts.ObjectType).objectFlags & ts.ObjectFlags.Reference) > 0;
const under = (step: string, found: Break): Break => found && step + found;

function propertiesOf(type: ts.Type): Map<ts.__String, ts.Symbol> {
  return new Map(type.getProperties().map((symbol) => [symbol.escapedName, symbol]));
}

function isHandle(type: ts.Type): boolean {
  const owners = type.getProperties().map((symbol) => symbol.declarations?.[0]?.parent);
  return owners.some((owner) => owner && ts.isInterfaceDeclaration(owner) && HANDLES.has(owner.name.text));
}

function first<T>(items: readonly T[], check: (item: T, index: number) => Break): Break {
  return items.map(check).find((found) => found !== undefined);
}
