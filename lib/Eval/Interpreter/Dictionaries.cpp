// Copies dictionaries in and out as arrays of pairs, which the library's own
// code converts. Only that knows where a key belongs.

#include "Marshaller.h"

using namespace witness;
using namespace witness::eval;

/// Calls an initializer that takes one value. Gives the place of its result, or
/// null.
Place Marshaller::convert(StringRef symbol, ArrayRef<TypeId> arguments,
                          function_ref<void(Place)> writeOperand) {
  Specializer &specializer = translator.specializer;
  // A call may move the stack, in which a running caller has its places.
  std::optional<Provided<Function>> function =
      machine.isRunning() ? std::nullopt
                          : specializer.program.findFunction(
                                specializer.context.getName(symbol), nullptr);
  Callable callable =
      function ? instantiate({function->item.name, function->item.type},
                             function->module, arguments)
               : Callable();
  const Plan *plan = function && callable.type->is(TypeClass::Function)
                         ? &planOf(callable)
                         : nullptr;
  if (!plan || !plan->routine || plan->type->arguments.empty() ||
      plan->result->size != wordSize) {
    machine.refuse("cannot pass a dictionary here");
    return {};
  }
  Place frame = addTemporary(*plan->frame).second,
        result = addTemporary(*plan->result).second;
  if (machine.hasFailed())
    return {};
  Place operand = frame + plan->frame->part(1).offset;
  if (TypeId pointee =
          specializer.rules.pointeeOf(plan->type->arguments[0].type)) {
    auto [address, indirect] = addTemporary(layouts.of(pointee));
    std::exchange(operand, indirect).write(address);
  }
  if (!machine.hasFailed())
    writeOperand(operand);
  machine.call(*plan->routine, frame, plan->frame->size, result);
  return machine.hasFailed() ? Place() : result;
}

void Marshaller::writeDictionary(Place place, const RuntimeValue &value,
                                 const TypeInfo &type, unsigned depth) {
  RuntimeValue pairs = RuntimeValue::list({});
  for (auto [key, element] : llvm::zip(value.keys, value.elements))
    pairs.elements.push_back(RuntimeValue::list({key, element}));
  std::array parts{type.key->type, type.element->type};
  const TypeInfo &pair =
      types.describe(translator.specializer.context.getTuple(parts));
  // Dictionary.init(dictionaryLiteral:)
  if (Place made = convert(
          "$sSD17dictionaryLiteralSDyxq_Gx_q_td_tcfC", parts,
          [&](Place operand) { writeArray(operand, pairs, pair, depth); }))
    place.write(made.read());
}

RuntimeValue Marshaller::readDictionary(Place place, const TypeInfo &type,
                                        unsigned depth) {
  Context &context = translator.specializer.context;
  TypeId pair = translator.specializer.rules.types.project(
      type.type, context.getName("Element"));
  // Array.init(_: some Sequence)
  Place array = convert("$sSaySayxGqd__c7ElementQyd__RszSTRd__lufC",
                        {pair, type.type}, [&](Place operand) {
                          operand.write(place.read());
                          machine.retain(operand, layouts.of(type.type));
                        });
  RuntimeValue pairs =
      array ? read(array,
                   {.kind = TypeClass::Array,
                    .type = context.getNamed(context.getName("Array"), pair),
                    .element = &types.describe(pair)},
                   depth)
            : RuntimeValue();
  RuntimeValue dictionary = RuntimeValue::list({});
  for (RuntimeValue &each : pairs.elements)
    if (each.elements.size() == 2)
      dictionary.insert(std::move(each.elements[0]),
                        std::move(each.elements[1]));
  return dictionary;
}
