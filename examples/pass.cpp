// Three small passes over a module. docs/passes.md explains them.

#include "witness/Witness.h"

#include <iostream>

using namespace witness;

constexpr StringRef input = R"(sil_stage canonical
import Builtin
import Swift

sil private @square : $@convention(thin) (Float) -> Float {
bb0(%0 : $Float):
  %1 = struct_extract %0, #Float._value
  %2 = builtin "fmul_FPIEEE32"(%1, %1) : $Builtin.FPIEEE32
  %3 = struct $Float (%2)
  return %3
}

sil @energy : $@convention(thin) (Float) -> Float {
bb0(%0 : $Float):
  %1 = function_ref @square : $@convention(thin) (Float) -> Float
  %2 = apply %1(%0) : $@convention(thin) (Float) -> Float
  %3 = apply %1(%2) : $@convention(thin) (Float) -> Float
  return %2
}
)";

static void check(const absl::Status &status) {
  if (status.ok())
    return;
  std::cerr << status << '\n';
  std::exit(1);
}

static void reportCalls(const Context &context, const TypedBody &body) {
  for (const Op &op : body.ops())
    if (std::optional<DirectCall> call = body.matchCall(op))
      std::cout << "// " << call->name.str() << " gives "
                << spell(context, op.type)
                << "; uses: " << body.uses(op.result()).size() << '\n';
}

/// Turns each `square(x)` into `x * x`.
static absl::Status expandSquares(Builder &builder, const TypedBody &body) {
  Cloner cloner(builder, body);
  return cloner.run([&](const Op &op) {
    std::optional<DirectCall> call = body.matchCall(op);
    if (call && call->name == "square") {
      ValueRef x = cloner.map(call->arguments[0]);
      cloner.replace(op, cloner.arithmetic("fmul", {x, x}));
    } else {
      cloner.clone(op);
    }
  });
}

static absl::Status removeDeadCode(Builder &builder, const TypedBody &body) {
  std::vector<const Op *> work;
  for (const Op &op : body.ops())
    if (!op.isRemovableIfUnused())
      work.push_back(&op);

  std::vector<bool> isLive(body.ops().size());
  while (!work.empty()) {
    const Op *op = work.back();
    work.pop_back();
    if (!op || isLive[body.indexOf(*op)])
      continue;
    isLive[body.indexOf(*op)] = true;
    for (ValueId operand : op->operands)
      work.push_back(body.definitionOf(operand));
  }

  Cloner cloner(builder, body);
  return cloner.run([&](const Op &op) {
    if (isLive[body.indexOf(op)])
      cloner.clone(op);
  });
}

/// Adds `scaled(x, factor) = body(x) * factor`.
static absl::Status addScaled(Builder &builder, const TypedBody &body) {
  TypeId real = body.typeOf(body.argument(0));
  Cloner cloner(builder, body, "scaled", builder.function({real, real}, real));
  cloner.replace(body.argument(0), cloner.argument(0));
  return cloner.run([&](const Op &op) {
    if (op.is(OpKind::Return))
      cloner.ret(cloner.arithmetic(
          "fmul", {cloner.map(op.operand(0)), cloner.argument(1)}));
    else
      cloner.clone(op);
  });
}

int main() {
  Context context;
  auto loaded = ModuleEditor::read(context, input);
  check(loaded.status());
  ModuleEditor &editor = **loaded;
  check(editor.verify());

  absl::StatusOr<TypedBody> energy = editor.decode("energy");
  check(energy.status());
  reportCalls(context, *energy);
  check(addScaled(editor, *energy));

  for (auto pass : {expandSquares, removeDeadCode})
    check(editor.forEachBody(
        [&](const TypedBody &body) { return pass(editor, body); }));
  removeDeadFunctions(editor.module);

  check(editor.verify(/*strict=*/true));
  std::cout << printToString(editor.module);
}
