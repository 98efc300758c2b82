// Calls derivatives and their linear maps, and makes tangents.

#include "witness/Eval/Derivative.h"

using namespace witness;

static absl::Status mismatch() {
  return absl::UnimplementedError(
      "the derivative's type does not fit the witness");
}

absl::StatusOr<Derivative> Derivative::find(Interpreter &interpreter,
                                            const Provided<Witness> &witness,
                                            DerivativeKind kind,
                                            ArrayRef<TypeId> arguments) {
  absl::StatusOr<Callable> function =
      interpreter.findDerivative(witness, kind, arguments);
  if (!function.ok())
    return function.status();
  const Convention &convention = function->convention();
  if (convention.results.empty() ||
      !convention.results.back().type->is(TypeClass::Function))
    return mismatch();

  Derivative derivative;
  derivative.kind = kind;
  derivative.interpreter = &interpreter;
  derivative.function = *function;
  size_t numFormal = convention.results.size() - 1;
  derivative.results = convention.semanticResults();
  derivative.results.erase(derivative.results.begin() + numFormal);

  const Context &context = interpreter.program.context;
  ArrayRef<uint32_t> parameters = context[witness->configuration.parameters],
                     results = context[witness->configuration.results];
  // Whether the linear map changes the tangent of each result in place.
  SmallVector<bool> isInPlace(numFormal);
  for (auto [index, parameter] : llvm::enumerate(convention.parameters)) {
    derivative.parameters.push_back(parameter.type);
    if (parameter.isInout)
      isInPlace.push_back(llvm::is_contained(parameters, index));
  }
  if (parameters.empty() || parameters.back() >= convention.parameters.size() ||
      results.empty() || results.back() >= derivative.results.size())
    return mismatch();

  bool isVJP = kind == DerivativeKind::VJP;
  const Convention &map = convention.results.back().type->convention;
  for (const Convention::Entry &input : map.parameters)
    derivative.inputs.push_back(input.type);
  SmallVector<const TypeInfo *, 4> given = map.semanticResults();
  size_t nextFormal = 0, nextInout = map.results.size();
  for (uint32_t index : isVJP ? parameters : results) {
    bool isInout =
        isVJP ? convention.parameters[index].isInout : isInPlace[index];
    size_t position = isInout ? nextInout++ : nextFormal++;
    if (position >= given.size())
      return mismatch();
    derivative.positions.push_back(position);
    derivative.outputs.push_back(given[position]);
  }
  if (derivative.inputs.size() != (isVJP ? results : parameters).size())
    return mismatch();
  return derivative;
}

absl::StatusOr<Derivative::Linearization>
Derivative::at(ArrayRef<RuntimeValue> arguments) const {
  absl::StatusOr<RuntimeValues> values = interpreter->call(function, arguments);
  if (!values.ok())
    return values.status();
  auto position =
      values->begin() + ptrdiff_t(function.convention().results.size() - 1);
  RuntimeValue map = *position;
  values->erase(position);
  return Linearization{std::move(*values), map};
}

absl::StatusOr<RuntimeValues>
Derivative::apply(const RuntimeValue &map,
                  ArrayRef<RuntimeValue> tangents) const {
  absl::StatusOr<RuntimeValues> values = interpreter->call(map, tangents);
  if (!values.ok())
    return values;
  RuntimeValues ordered;
  for (size_t position : positions) {
    if (position >= values->size())
      return mismatch();
    ordered.push_back((*values)[position]);
  }
  return ordered;
}

namespace {
/// A part of a value.
struct Part {
  const RuntimeValue *value;
  const TypeInfo *type;
};
} // namespace

/// The member that the tangent's member `name` belongs to, or else the whole.
static Part memberNamed(Part whole, StringRef name) {
  if (whole.type->isRecord() && !name.empty())
    for (auto [member, value] :
         llvm::zip(whole.type->members, whole.value->elements))
      if (member.name == name)
        return {&value, member.type};
  return whole;
}

/// The array, dictionary or optional that gives a tangent its size. A tangent
/// that is written by hand may stand for a struct around it.
static std::optional<Part> findCounterpart(Part part, const TypeInfo &tangent) {
  if (tangent.isArray() ? part.type->isArray() : part.type->is(tangent.kind))
    return part;
  if (part.type->isRecord())
    for (auto [member, value] :
         llvm::zip(part.type->members, part.value->elements))
      if (!member.isNoDerivative)
        if (std::optional<Part> found =
                findCounterpart({&value, member.type}, tangent))
          return found;
  return std::nullopt;
}

static bool fill(Part part, const TypeInfo &tangent, double number,
                 RuntimeValue &result, size_t &budget, unsigned depth) {
  if (depth > limits::valueDepth || !budget)
    return false;
  --budget;
  auto add = [&](Part source, const TypeInfo &type) {
    return fill(source, type, number, result.elements.emplace_back(), budget,
                depth + 1);
  };
  if (tangent.isScalar()) {
    // A count in a tangent is that of the value.
    result = RuntimeValue::of(tangent.scalar.isFloat
                                  ? Scalar::real(tangent.scalar, number)
                              : part.type == &tangent ? part.value->scalar
                                                      : Scalar{tangent.scalar});
    return true;
  }
  result = RuntimeValue::list({});
  if (tangent.is(TypeClass::Vector)) {
    while (result.elements.size() < tangent.lanes)
      if (!add(part.type->is(TypeClass::Vector) &&
                       part.type->lanes == tangent.lanes
                   ? Part{&part.value->elements[result.elements.size()],
                          part.type->element}
                   : part,
               *tangent.element))
        return false;
    return true;
  }
  if (tangent.isRecord()) {
    bool isParallel = part.type->is(TypeClass::Tuple) &&
                      part.value->elements.size() == tangent.members.size();
    for (auto [index, member] : llvm::enumerate(tangent.members))
      if (!add(isParallel ? Part{&part.value->elements[index],
                                 part.type->members[index].type}
                          : memberNamed(part, member.name),
               *member.type))
        return false;
    return true;
  }
  // What has no numbers of its own, such as a name, is that of the value too.
  if (!tangent.isList() && !tangent.is(TypeClass::Optional)) {
    result = *part.value;
    return part.type == &tangent && depth && result.elements.empty();
  }
  std::optional<Part> source = findCounterpart(part, tangent);
  if (!source || source->type->key != tangent.key)
    return false;
  result.keys = source->value->keys;
  if (tangent.is(TypeClass::Optional)) {
    result.kind = RuntimeValue::Kind::Case;
    result.index = source->value->index;
  }
  for (const RuntimeValue &element : source->value->elements)
    if (!add({&element, &typeOfElement(*source->type, *source->value, 0)},
             typeOfElement(tangent, result, 0)))
      return false;
  return true;
}

absl::StatusOr<RuntimeValue> witness::uniformTangent(const RuntimeValue &value,
                                                     const TypeInfo &type,
                                                     const TypeInfo &tangent,
                                                     double number) {
  RuntimeValue result;
  size_t budget = limits::runMemory / sizeof(RuntimeValue);
  if (fill({&value, &type}, tangent, number, result, budget, 0))
    return result;
  return absl::UnimplementedError("cannot make a tangent");
}
