// The functions whose meaning is known without their bodies.

#include "Import.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;
using namespace witness::opt;

namespace {
enum class Intrinsic : uint8_t {
  None,
  Count,
  Get,
  Read,
  Modify,
  Set,
  Append,
  Reserve,
  Empty,
  Repeating,
  Allocate,
  Finalize,
  WithoutDerivative,
  ConvertFloat
};

class IntrinsicBuilder : public NodeBuilder {
public:
  IntrinsicBuilder(Types &types, Routine &routine)
      : NodeBuilder(types, *routine.graph), type(*routine.type) {
    for (const Passed &passed : type.arguments)
      arguments.push_back(graph.addParameter(block, passed.type));
  }

  /// These give the result.
  Node *build(Intrinsic intrinsic);
  Node *buildMath(MathFunction function);

private:
  Node *countOf(Node *array) {
    return add(NodeKind::ArrayCount, types.int64, array);
  }
  Node *checkedElement(Node *array, Node *index) {
    trapIf(compute(Builtin::CmpUGE, {part(index, 0), countOf(array)}),
           "Index out of range");
    return elementAddress(array, part(index, 0));
  }
  Node *makeUnique(Node *address) {
    Node *array = add(NodeKind::UniqueArray, types.pointeeOf(address->type),
                      load(address));
    store(array, address);
    return array;
  }
  Node *numberIn(Node *address) {
    while (!types.laneOf(types.pointeeOf(address->type)))
      address = part(address, 0);
    return address;
  }
  void yield(Node *address);

  const Call &type;
  SmallVector<Node *, 4> arguments;
};
} // namespace

static Intrinsic classify(StringRef symbol) {
  using enum Intrinsic;
  if (symbol.consume_front("$sSa") ||
      symbol.consume_front("$ss15ContiguousArrayV"))
    return llvm::StringSwitch<Intrinsic>(symbol)
        .Case("5countSivg", Count)
        .Case("8endIndexSivg", Count)
        .Case("9_getCountSiyF", Count)
        .Case("yxSicig", Get)
        .Case("yxSicir", Read)
        .Case("yxSiciM", Modify)
        .Case("yxSicis", Set)
        .Case("6appendyyxnF", Append)
        .Case("15reserveCapacityyySiF", Reserve)
        .Case("AByxGycfC", Empty)
        .Case("9repeating5countSayxGx_SitcfC", Repeating)
        .Case("9repeating5countAByxGx_SitcfC", Repeating)
        .Default(None);
  return llvm::StringSwitch<Intrinsic>(symbol)
      .Case("$sS2ayxGycfC", Empty)
      .Case("$sSBsEyxqd__cSBRd__lufC", ConvertFloat)
      .Case("$sSdSBsSByxqd__cSBRd__lufC", ConvertFloat)
      .Case("$sSfSBsSByxqd__cSBRd__lufC", ConvertFloat)
      .Case("$ss27_allocateUninitializedArrayySayxG_BptBwlF", Allocate)
      .Case("$ss27_finalizeUninitializedArrayySayxGABnlF", Finalize)
      .Case("$s16_Differentiation17withoutDerivative2atxx_tlF",
            WithoutDerivative)
      .Default(None);
}

void IntrinsicBuilder::yield(Node *address) {
  BasicBlock *resume = graph.addBlock(), *unwind = graph.addBlock();
  terminate(NodeKind::Yield, address, {resume, unwind});
  block = unwind;
  terminate(NodeKind::Unwind, {});
  block = resume;
}

Node *IntrinsicBuilder::build(Intrinsic intrinsic) {
  using enum Intrinsic;
  switch (intrinsic) {
  case Count:
    return compose(type.result, countOf(arguments[0]));
  case Get:
    copy(checkedElement(arguments[2], arguments[1]), arguments[0], Initializes);
    break;
  case Read:
    yield(checkedElement(arguments[1], arguments[0]));
    break;
  case Modify:
    yield(checkedElement(makeUnique(arguments[1]), arguments[0]));
    break;
  case Set:
    copy(arguments[0], checkedElement(makeUnique(arguments[2]), arguments[1]),
         Takes);
    break;
  case Append: {
    Node *old = makeUnique(arguments[1]), *count = countOf(old),
         *array = add(NodeKind::GrowArray, old->type, {old, count});
    store(array, arguments[1]);
    copy(arguments[0], elementAddress(array, count), Takes | Initializes);
    break;
  }
  case Reserve: {
    Node *array = makeUnique(arguments[1]);
    store(add(NodeKind::ReserveArray, array->type,
              {array, part(arguments[0], 0)}),
          arguments[1]);
    break;
  }
  case Empty:
    return add(NodeKind::NewArray, type.result, integer(0));
  case Repeating: {
    Node *count = part(arguments[1], 0);
    trapIf(compute(Builtin::CmpSLT, {count, integer(0)}),
           "Can't construct Array with count < 0");
    Node *array = add(NodeKind::NewArray, type.result, count);
    repeat(count, [&](Node *index) {
      copy(arguments[0], elementAddress(array, index), Initializes | Fills);
    });
    destroy(arguments[0]);
    return array;
  }
  case Allocate: {
    Node *array =
        add(NodeKind::NewArray, type.results[0].type,
            convert(Builtin::SExtOrBitCast, arguments[0], types.int64));
    return compose(type.result,
                   {array, toPointer(elementAddress(array, integer(0)))});
  }
  case Finalize:
    return arguments[0];
  case WithoutDerivative:
    copy(add(NodeKind::Freeze, arguments[1]->type, arguments[1]), arguments[0],
         Initializes);
    break;
  case ConvertFloat: {
    Node *to = numberIn(arguments[0]);
    store(resize(load(numberIn(arguments[1])), types.pointeeOf(to->type)), to);
    break;
  }
  case None:
    llvm_unreachable("it is an intrinsic");
  }
  return tuple({});
}

Node *IntrinsicBuilder::buildMath(MathFunction function) {
  for (Node *&argument : arguments)
    argument = part(argument, 0);
  return compose(type.result, add(NodeKind::Math, arguments[0]->type, arguments,
                                  uint32_t(function)));
}

/// Whether it is the address of one of the library's floats.
static bool holdsFloat(Types &types, const Passed &argument) {
  TypeId type = types.pointeeOf(argument.type);
  return type && types.context[type].is(TypeKind::Named) &&
         types.partsOf(type) &&
         llvm::is_contained<StringRef>(
             {"Float16", "Float", "Double", "Float80", "CGFloat"},
             types.context[types.context[type].name()]);
}

bool opt::buildIntrinsic(Optimizer &optimizer, Routine &routine) {
  Types &types = optimizer.types;
  const Function &function = routine.implementation.function.item;
  Intrinsic intrinsic = classify(types.context[function.name]);
  if (intrinsic == Intrinsic::WithoutDerivative && !optimizer.options.freezes)
    intrinsic = Intrinsic::None;
  if (ArrayRef<Passed> passed = routine.type->arguments;
      intrinsic == Intrinsic::ConvertFloat &&
      (passed.size() != 3 || !holdsFloat(types, passed[0]) ||
       !holdsFloat(types, passed[1])))
    intrinsic = Intrinsic::None;

  NameId linkName =
      types.context.view(function.attributes).stringOf(Flag::AsmName);
  std::optional<TypedMathFunction> math =
      function.body ? std::nullopt
                    : TypedMathFunction::parse(
                          types.context[linkName ? linkName : function.name]);
  std::optional<ArrayRef<TypeId>> storage =
      math ? types.partsOf(routine.type->result) : std::nullopt;
  bool isMath = storage && storage->size() == 1 &&
                types.laneOf(storage->front()) == math->type &&
                routine.type->argumentTypes() ==
                    SmallVector<TypeId>(infoOf(math->function).arity,
                                        routine.type->result);
  if (intrinsic == Intrinsic::None && !isMath)
    return false;

  routine.graph = std::make_unique<Graph>();
  IntrinsicBuilder builder(types, routine);
  Node *result =
      isMath ? builder.buildMath(math->function) : builder.build(intrinsic);
  builder.terminate(NodeKind::Return, result);
  routine.graph->commit();
  return true;
}
