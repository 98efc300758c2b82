// A small frontend. In the current folder it writes Shapes.wmod, which defines
// `area` and `square` and has the derivatives of `square` generated, and
// Gradients.wmod, which registers a hand-written derivative for `area`.

#include "witness/Witness.h"

#include <iostream>

using namespace witness;

static void check(const absl::Status &status) {
  if (status.ok())
    return;
  std::cerr << status << '\n';
  std::exit(1);
}

/// area(width, height) = width * height
static void emitShapes(Context &context) {
  ModuleEditor shapes(context, "Shapes");
  TypeId real = shapes.named("Float");

  FunctionBuilder area(shapes, "area", shapes.function({real, real}, real));
  area.ret(area.arithmetic("fmul", {area.argument(0), area.argument(1)}));
  check(area.finish());

  FunctionBuilder square(shapes, "square", shapes.function(real, real));
  square.ret(square.apply(square.functionRef("area"),
                          {square.argument(0), square.argument(0)}));
  check(square.finish());
  check(shapes.differentiate("square").status());

  check(shapes.verify());
  check(shapes.save("Shapes.wmod"));
}

static void emitGradients(Context &context) {
  ModuleEditor gradients(context, "Gradients");
  check(gradients.importPath("Shapes.wmod"));
  check(gradients.importFunction("area"));
  TypeId real = gradients.named("Float");

  // pullback(seed, width, height) = (seed * height, seed * width)
  FunctionBuilder pullback(gradients, "area_pullback",
                           gradients.function({real, real, real}, {real, real}),
                           {Linkage::Private});
  ValueRef seed = pullback.argument(0);
  pullback.ret({pullback.arithmetic("fmul", {seed, pullback.argument(2)}),
                pullback.arithmetic("fmul", {seed, pullback.argument(1)})});
  check(pullback.finish());

  // vjp(width, height) = (area(width, height), pullback(_, width, height))
  Configuration both = gradients.configuration({0, 1}, {0});
  FunctionBuilder vjp(
      gradients, "area_vjp",
      gradients.derivativeType(gradients.function({real, real}, real), both,
                               DerivativeKind::VJP));
  ValueRef sides[] = {vjp.argument(0), vjp.argument(1)};
  vjp.ret({vjp.apply(vjp.functionRef("area"), sides),
           vjp.partialApply(vjp.functionRef("area_pullback"), sides)});
  check(vjp.finish());

  check(gradients.defineWitness(
      {.original = "area", .configuration = both, .vjp = "area_vjp"}));
  check(gradients.verify());
  check(gradients.save("Gradients.wmod"));
}

/// Asks for a derivative with respect to the height alone.
static int findDerivative() {
  Context context;
  ModuleSet modules(context);
  check(modules.addPath("."));
  Lookup<Witness> lookup = modules.findCovering(
      {context.getName("area"), TypeBuilder(context).configuration({1}, {0})});
  check(lookup.status());
  if (!*lookup)
    return 1;
  auto [witness, provider] = **lookup;
  if (!witness.vjp.name)
    return 1;
  std::cout << provider->shortName().str() << " provides "
            << context[witness.vjp.name].str() << '\n';
  return 0;
}

int main() {
  Context context;
  emitShapes(context);
  emitGradients(context);
  return findDerivative();
}
