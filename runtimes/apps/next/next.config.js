// sandport itself needs no setting. Its dependencies are those at the top of this checkout.
export default { turbopack: { root: process.env.CHECKOUT } };
