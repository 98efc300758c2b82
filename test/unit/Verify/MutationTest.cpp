// Takes witnesses that the compilers made, changes one thing, and expects an
// error in the right place. The compiler's type is the only right one, so any
// other is invalid whatever the verifier thinks.

#include "Support.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Verify/Verifier.h"

#include <random>

using namespace witness;

namespace {
class MutationTest : public test::ParsingTest,
                     public testing::WithParamInterface<std::string> {
protected:
  /// Verifies the witness with the sample's types, and with its functions
  /// declared just as it writes them.
  std::vector<Diagnostic> check(const Witness &witness) {
    Module module(context);
    for (const FunctionRef &reference :
         {witness.original, witness.jvp, witness.vjp})
      module.add(Function{{reference.name, reference.type}});
    module.add(witness);
    verify(module, diagnostics, {.imports = sample.get(), .strict = true});
    return diagnostics.take();
  }

  void expectErrorAt(const Witness &mutant, ArrayRef<Location> places) {
    std::vector<Diagnostic> errors = check(mutant);
    ++numMutants;
    // Another file may make a newly selected type differentiable.
    std::erase_if(errors, [](const Diagnostic &error) {
      return error.kind == Diag::Unchecked;
    });
    EXPECT_TRUE(!errors.empty() &&
                llvm::is_contained(places, errors[0].location))
        << context[mutant.original.name].str()
        << "\njvp: " << spell(context, mutant.jvp.type)
        << "\nvjp: " << spell(context, mutant.vjp.type);
  }

  void expectTypeRefused(Witness witness, DerivativeKind kind, TypeId type) {
    FunctionRef &derivative = witness.derivative(kind);
    if (std::exchange(derivative.type, type) != type)
      expectErrorAt(witness, derivative.location);
  }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  /// Changes a convention or a type, or the number or the order of the entries.
  void mutate(FunctionType &function) {
    bool inResults = function.parameters.empty() ||
                     (!function.results.empty() && random() % 2);
    SmallVectorImpl<TypeId> &entries =
        inResults ? static_cast<SmallVectorImpl<TypeId> &>(function.results)
                  : function.parameters;
    TypeId &entry = entries[random() % entries.size()];
    using enum Modifier;
    switch (random() % 6) {
    case 0:
      entry = context.getModified(
          pick({None, Owned, Guaranteed, In, InGuaranteed, Inout, Out}),
          Slot::decode(context, entry).type);
      break;
    case 1:
      entry = replaceSlotType(context, entry,
                              type(pick({"Float", "Double", "Int",
                                         "Array<Float>", "AnyDerivative"})));
      break;
    case 2:
      std::swap(entry, entries[random() % entries.size()]);
      break;
    case 3:
      entries.push_back(TypeId(entry));
      break;
    case 4:
      entries.erase(&entry);
      break;
    default:
      if (function.pattern) {
        SmallVector<TypeId> tangents(
            context[function.substitutions].children());
        TypeId &tangent = tangents[random() % tangents.size()];
        // Either the value for its tangent, or one tangent too many.
        bool isMember = context[tangent].is(TypeKind::Member);
        tangent = isMember
                      ? context[tangent][0]
                      : context.getMember(tangent, names::differentiableView);
        function.substitutions = context.getList(tangents);
      }
    }
  }

  TypeId mutateDerivative(TypeId derivative) {
    FunctionType outer = *FunctionType::decode(context, derivative);
    if (random() % 4 == 0) {
      mutate(outer);
      return outer.encode(context);
    }
    TypeId &entry =
        *llvm::find_if(llvm::reverse(outer.results), [&](TypeId result) {
          return Slot::decode(context, result).role == Slot::Role::Value;
        });
    FunctionType map =
        *FunctionType::decode(context, Slot::decode(context, entry).type);
    mutate(map);
    entry = replaceSlotType(context, entry, map.encode(context));
    return outer.encode(context);
  }

  /// One index more or fewer changes how many tangents some linear map has.
  void expectIndexChangesRefused(const Witness &witness,
                                 IndexSubsetId Configuration::*subset) {
    for (uint32_t index = 0; index < 4; ++index) {
      Witness mutant = witness;
      SmallVector<uint32_t> indices(context[witness.configuration.*subset]);
      if (llvm::is_contained(indices, index))
        llvm::erase(indices, index);
      else
        indices.push_back(index);
      mutant.configuration.*subset = context.getIndexSubset(indices);
      // A selected inout is a result to the pullback alone.
      expectErrorAt(mutant, {witness.location, witness.jvp.location,
                             witness.vjp.location});
    }
  }

  std::unique_ptr<Module> sample = parse(test::readSample(GetParam()));
  std::mt19937 random{7};
  size_t numMutants = 0;
};
} // namespace

TEST_P(MutationTest, EveryInvalidMutantIsRefusedOnItsLine) {
  for (const Witness &witness : sample->witnesses()) {
    ASSERT_THAT(check(witness), testing::IsEmpty())
        << context[witness.original.name].str();
    expectTypeRefused(witness, DerivativeKind::JVP, witness.vjp.type);
    expectTypeRefused(witness, DerivativeKind::VJP, witness.jvp.type);
    expectIndexChangesRefused(witness, &Configuration::parameters);
    expectIndexChangesRefused(witness, &Configuration::results);
    for (int round = 0; round < 40; ++round)
      for (DerivativeKind kind : derivativeKinds)
        expectTypeRefused(witness, kind,
                          mutateDerivative(witness.derivative(kind).type));
  }
  RecordProperty("mutants", int(numMutants));
  EXPECT_GT(numMutants, 40 * sample->witnesses().size());
}

static std::vector<std::string> samples() {
  std::vector<std::string> names = {"swift-6.3/witnesses/effects.txt"};
  for (const char *compiler : {"swift-6.0", "swift-6.3"})
    for (const char *program : {"classes", "collections", "corners", "generics",
                                "mutation", "structs"})
      names.push_back(
          llvm::formatv("{0}/witnesses/{1}.txt", compiler, program));
  return names;
}

INSTANTIATE_TEST_SUITE_P(Compilers, MutationTest, testing::ValuesIn(samples()));
