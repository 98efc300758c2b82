// What the functions of one LLVM module share.

#ifndef WITNESS_LIB_LOWER_MODULELOWERING_H
#define WITNESS_LIB_LOWER_MODULELOWERING_H

#include "ValueWriter.h"
#include "witness/Eval/LinkedProgram.h"
#include "witness/Lower/Lower.h"
#include "witness/Optimize/Optimizer.h"

namespace witness::lower {

/// An instruction of the user's, or else a function.
struct Place {
  /// Goes to the instruction, if there is one.
  void moveTo(const opt::Origin &other) {
    if (other.location())
      origin = other;
  }

  Function function;
  opt::Origin origin;
};

class ModuleLowering {
public:
  ModuleLowering(const Module &module, Diagnostics &diagnostics,
                 const LowerOptions &options);
  virtual ~ModuleLowering() = default;

  /// The symbol of a routine that has a graph, which `lowerReached` then
  /// lowers.
  Word reach(const opt::Routine &routine);
  /// The same for a function of the module, or null if it reports an error.
  const opt::Routine *reachRoot(const Function &function);
  /// It is called once.
  void lowerReached();
  bool hasFailed() const {
    return diagnostics.numErrors() != numEarlierErrors || diagnostics.isFull();
  }
  /// At `place`, which is the user's code that led here.
  void report(const Twine &subject, const Twine &reason);
  const MemoryLayout &layoutOf(TypeId type);
  NativeSignature signatureOf(const Call &type);

  /// The table that another lowered module defines, if that is where
  /// a derivative is.
  virtual std::optional<Word>
  findForeignTable(const FunctionName & /*derivative*/) {
    return std::nullopt;
  }

  // ExternalCalls.cpp
  /// Calls a function whether or not it has a body.
  NativeValue call(ValueWriter &caller, const opt::Routine &routine,
                   const Call &type, ArrayRef<NativeValue> arguments);
  /// Nothing unless the lowering has the function built in.
  std::optional<NativeValue> callBuiltIn(ValueWriter &caller, StringRef name,
                                         ArrayRef<TypeId> types,
                                         const MemoryLayout &result,
                                         ArrayRef<NativeValue> arguments);

  // Calls.cpp
  absl::StatusOr<const opt::Routine *> resolve(const FunctionName &name,
                                               TypeId substitutions);
  Word addressOf(ValueWriter &user, const opt::Routine &routine);
  /// A function that traps, whatever it is given.
  Word missingDerivative();
  /// A function from the descriptor of a dynamic type to the address of the
  /// callee. `receiver` is the class or the opened type that it stands for.
  Word dispatcherOf(const FunctionName &callee, TypeId substitutions,
                    TypeId receiver);

  // Descriptors.cpp. A descriptor is a WitnessRtType.
  /// A WitnessRtVisitor for a value that lies at an offset, or null.
  Word visitorOf(const MemoryLayout &layout, uint32_t offset = 0);
  Word descriptorOfBox(const MemoryLayout &contents);
  /// That of a class's objects, or else that of an existential's box. It also
  /// serves as the metatype.
  Word descriptorOf(ValueWriter &user, TypeId type);
  /// For a class it is not the same.
  Word descriptorOfExistential(TypeId type);
  /// A function that tells the descriptors of the types which a cast would look
  /// into.
  Word findsWrapper() {
    return wrapperTest ? *wrapperTest
                       : wrapperTest.emplace(
                             Word::pointer(writer.freshName("is wrapper")));
  }
  TypeId arrayStorageOf(TypeId element) {
    return types.named("_ContiguousArrayStorage", element);
  }

  // Globals.cpp
  Word addressOfGlobal(ValueWriter &user, NameId name, const Module *client);
  /// Whether a global of the type may get a closure with a state that changes.
  bool mayCaptureVariable(TypeId type, const opt::Graph &initializer);

  const Module &module;
  Context &context = module.context;
  Diagnostics &diagnostics;
  ModuleWriter writer;

private:
  ModuleList modules;
  eval::LinkedProgram program;

public:
  Specializer specializer;
  opt::Optimizer optimizer{specializer};
  opt::Types &types = optimizer.types;
  MemoryLayouts layouts{specializer};
  Leaves leaves{context};
  Place place;

protected:
  /// Of a function of the module that is not generic. Empty, or ends in a
  /// space.
  virtual StringRef linkageOf(const Function & /*function*/) {
    return "internal ";
  }
  /// Reports an error if the symbol is taken.
  std::string claim(const Twine &symbol, Location location);

private:
  struct Reached {
    const opt::Routine *routine;
    Place place;
  };
  struct Dispatcher {
    std::string name;
    FunctionName callee;
    TypeId substitutions, receiver;
    Place place;
    /// How many of `dynamicTypes` it has seen, and its function for some.
    size_t numSeen = 0;
    SmallVector<std::pair<Word, Word>, 0> targets;
  };

  StringRef linkNameOf(const Symbol &symbol) const;
  bool isOwn(const opt::Routine &routine) const;
  bool extend(Dispatcher &dispatcher);
  void finish(const Dispatcher &dispatcher);
  Word defineDescriptor(const Word &name, const Word &visitor,
                        const Word &deinitializer, const Word &superclass,
                        uint32_t size);
  void defineWrapperTest();
  void describeClass(ValueWriter &user, TypeId type, const Word &name);
  Word writeVisitor(
      function_ref<void(ValueWriter &, const Word &holder, const Word &action)>
          body);
  absl::StatusOr<Word> defineGlobal(const Provided<Global> &global);
  std::optional<Word> findRuntimeGlobal(ValueWriter &user, StringRef name);

  size_t numEarlierErrors = diagnostics.numErrors();
  llvm::StringSet<> claimed;
  absl::flat_hash_map<const opt::Routine *, Word> symbols;
  /// For the specializations that the library has only as machine code.
  absl::node_hash_map<FunctionName, opt::Routine> specializations;
  std::deque<Reached> pending;
  std::deque<Dispatcher> dispatchers;
  absl::flat_hash_map<std::tuple<FunctionName, TypeId, TypeId>, Word>
      dispatcherNames;
  absl::flat_hash_map<std::pair<const MemoryLayout *, uint32_t>, Word> visitors;
  absl::flat_hash_map<const MemoryLayout *, Word> boxDescriptors;
  absl::flat_hash_map<TypeId, Word> classDescriptors, existentialDescriptors;
  /// The types that have descriptors, with them.
  std::vector<std::pair<TypeId, Word>> dynamicTypes;
  std::optional<Word> wrapperTest;
  absl::flat_hash_map<std::pair<NameId, const Module *>, absl::StatusOr<Word>>
      globals;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_MODULELOWERING_H
