// Copies values into the machine and out of it, and calls functions with them.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_MARSHALLER_H
#define WITNESS_LIB_EVAL_INTERPRETER_MARSHALLER_H

#include "../Translator/Translator.h"
#include "SampleFunctions.h"
#include "TypeTable.h"
#include "witness/Eval/Interpreter.h"

namespace witness::eval {

class Marshaller {
public:
  Marshaller(Translator &translator, Machine &machine, TypeTable &types)
      : translator(translator), layouts(translator.layouts), machine(machine),
        types(types) {}

  absl::StatusOr<RuntimeValues> call(Callable function,
                                     ArrayRef<RuntimeValue> arguments);
  absl::StatusOr<RuntimeValues> call(const RuntimeValue &closure,
                                     ArrayRef<RuntimeValue> arguments);
  /// Its type is of unknown class if it cannot be called with these arguments.
  Callable instantiate(const FunctionRef &function, const Module *client,
                       ArrayRef<TypeId> arguments);
  /// Ends the life of all closures.
  void reset();

private:
  friend class SampleFunctions;

  /// A function value that has been given out. A `@differentiable` one has
  /// three entries and three contexts.
  struct Closure {
    std::array<uint64_t, 6> words;
    const TypeInfo *type;
  };

  /// How the calls of one function lay out their values.
  struct Plan {
    const Call *type;
    Routine *routine;
    const MemoryLayout *frame, *result, *error;
  };

  const Closure *findClosure(const RuntimeValue &handle);
  const Plan &planOf(Callable function);
  absl::StatusOr<RuntimeValues> callWith(Callable function, Pointer context,
                                         ArrayRef<RuntimeValue> arguments);
  absl::StatusOr<RuntimeValues> invoke(Callable function, Pointer context,
                                       ArrayRef<RuntimeValue> arguments);
  std::string describeError(Place error, TypeId type);
  /// A block that lasts until the call is over.
  std::pair<Pointer, Place> addTemporary(const MemoryLayout &layout);
  std::pair<Pointer, Place> allocate(MemoryBlock::Kind kind, uint64_t size,
                                     const MemoryLayout &layout,
                                     bool hasShadow);
  SmallVector<MemoryLayout::Field> fieldsOf(const TypeInfo &type);

  /// The place holds zeros.
  void write(Place place, const RuntimeValue &value, const TypeInfo &type,
             unsigned depth = 0);
  void writeArray(Place place, const RuntimeValue &value,
                  const TypeInfo &element, unsigned depth);
  void writeCase(Place place, const RuntimeValue &value, const TypeInfo &type,
                 unsigned depth);
  bool writeUnknown(Place place, const MemoryLayout &layout);
  RuntimeValue read(Place place, const TypeInfo &type, unsigned depth = 0);
  RuntimeValue readCase(Place place, const TypeInfo &type, unsigned depth);

  // Dictionaries.cpp
  Place convert(StringRef symbol, ArrayRef<TypeId> arguments,
                function_ref<void(Place)> writeOperand);
  void writeDictionary(Place place, const RuntimeValue &value,
                       const TypeInfo &type, unsigned depth);
  RuntimeValue readDictionary(Place place, const TypeInfo &type,
                              unsigned depth);

  Translator &translator;
  MemoryLayouts &layouts;
  Machine &machine;
  TypeTable &types;
  absl::node_hash_map<std::tuple<uint64_t, TypeId, const TypeInfo *>, Plan>
      plans;
  absl::flat_hash_map<const TypeInfo *, const MemoryLayout *> arrayStorages;
  std::vector<Closure> closures;
  SampleFunctions samples{*this};
  std::vector<Pointer> temporaries;
  uint64_t generation = 1, numUnknownStrings = 0;
  /// The memory that the values of this call take outside.
  uint64_t bytesRead = 0;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_INTERPRETER_MARSHALLER_H
