// `move(by:)` and `.zero`: the type's own if it has them, and else by its
// parts.

#include "Engine.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;

/// Null unless it has a body, and gives one value.
const Callable *Interpreter::findWitness(const TypeInfo &type,
                                         StringRef requirement) {
  NameId name = program.context.getName(requirement);
  auto [entry, isNew] = engine().witnesses.try_emplace({&type, name});
  if (isNew) {
    absl::StatusOr<Implementation> witness =
        engine().specializer.resolve({.kind = FunctionName::Kind::Requirement,
                                      .name = name,
                                      .self = type.type},
                                     type.type);
    if (witness.ok() && witness->function->body)
      if (absl::StatusOr<Callable> callable =
              prepare({witness->function->name, witness->function->type},
                      witness->function.module, witness->arguments);
          callable.ok() && callable->convention().semanticResults().size() == 1)
        entry->second = *callable;
  }
  return entry->second ? &*entry->second : nullptr;
}

absl::Status Interpreter::moveInPlace(RuntimeValue &value, const TypeInfo &type,
                                      const RuntimeValue &tangent) {
  if (type.is(TypeClass::Real) && tangent.scalar.type == type.scalar &&
      value.scalar.type == type.scalar) {
    double slope = value.scalar.slope + tangent.scalar.slope;
    value.scalar = evaluate(TypedBuiltin::on(Builtin::FAdd, type.scalar),
                            {value.scalar, tangent.scalar}, options.precision)
                       ->value;
    value.scalar.slope = slope;
    return absl::OkStatus();
  }
  const TypeInfo &space = tangentOf(type);
  // What the library's own do is known, and this is quicker.
  bool isStandard =
      (type.isList() && space.isList() && !type.key) ||
      (type.is(TypeClass::Optional) && space.is(TypeClass::Optional));
  if (isStandard && (value.index != tangent.index || tangent.elements.empty() ||
                     (type.isEnum() && !value.index)))
    return absl::OkStatus();
  if (isStandard && value.elements.size() == tangent.elements.size()) {
    for (auto [element, step] : llvm::zip(value.elements, tangent.elements))
      if (absl::Status status = moveInPlace(element, *type.element, step);
          !status.ok())
        return status;
    return absl::OkStatus();
  }
  if (const Callable *own = findWitness(type, "Differentiable.move")) {
    uint64_t before = stepsTaken();
    absl::StatusOr<RuntimeValues> results = call(*own, {tangent, value});
    engine().machine.steps += before;
    if (results.ok())
      value = std::move(results->front());
    return results.status();
  }

  bool isTuple = type.is(TypeClass::Tuple);
  size_t numMoved = 0;
  for (auto [member, part] : llvm::zip(type.members, value.elements)) {
    const TypeInfo &wanted = tangentOf(*member.type);
    if (!type.isRecord() || wanted.is(TypeClass::Unknown))
      continue;
    // The tangent of a tuple with one differentiable element is no tuple.
    if (isTuple && &wanted == &space)
      return moveInPlace(part, *member.type, tangent);
    for (auto [position, offered, step] : llvm::enumerate(
             ArrayRef(space.members).take_front(tangent.elements.size()),
             ArrayRef(tangent.elements).take_front(space.members.size())))
      if (offered.type == &wanted &&
          (isTuple ? position == numMoved : offered.name == member.name)) {
        if (absl::Status status = moveInPlace(part, *member.type, step);
            !status.ok())
          return status;
        ++numMoved;
        break;
      }
  }
  if (type.isRecord() && space.isRecord() && numMoved == space.members.size())
    return absl::OkStatus();
  return absl::UnimplementedError(
      "'move(by:)' has no body for '" +
      (type.type ? spell(program.context, type.type) : "?") + "'");
}

absl::StatusOr<RuntimeValue> Interpreter::move(const RuntimeValue &value,
                                               const TypeInfo &type,
                                               const RuntimeValue &tangent) {
  engine().machine.start();
  RuntimeValue moved = value;
  if (absl::Status status = moveInPlace(moved, type, tangent); !status.ok())
    return status;
  return moved;
}

absl::StatusOr<RuntimeValue> Interpreter::zero(const TypeInfo &tangent) {
  engine().machine.start();
  if (tangent.isScalar())
    return RuntimeValue::of(Scalar{tangent.scalar});
  RuntimeValue parts = RuntimeValue::list({});
  if (tangent.is(TypeClass::ArrayTangent))
    return parts;
  if (const Callable *own =
          findWitness(tangent, "AdditiveArithmetic.zero!getter")) {
    absl::StatusOr<RuntimeValues> results = call(*own, RuntimeValue());
    return results.ok() ? absl::StatusOr<RuntimeValue>(results->front())
                        : results.status();
  }
  if (!tangent.is(TypeClass::Tuple) && !tangent.is(TypeClass::Vector))
    return absl::UnimplementedError("'zero' has no body");
  for (size_t index = 0; index < tangent.members.size() + tangent.lanes;
       ++index) {
    absl::StatusOr<RuntimeValue> part =
        zero(typeOfElement(tangent, parts, index));
    if (!part.ok())
      return part;
    parts.elements.push_back(std::move(*part));
  }
  return parts;
}
