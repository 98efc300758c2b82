// The builtins on vectors, on types, on memory and on traces.

#include "FunctionLowering.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Transform/Metatypes.h"

using namespace witness;
using namespace witness::lower;

std::optional<NativeValue> FunctionLowering::lowerArithmetic(const Node *node) {
  BuiltinName name = node->builtin->name;
  // It may change the number of lanes.
  if (name.builtin == Builtin::BitCast) {
    NativeValue from = get((*node)[0]);
    ArrayRef<Leaf> to = leavesOf(layoutOf(node));
    bool areNumbers = from.words.size() == 1 && to.size() == 1 &&
                      from.words[0].type != pointerType &&
                      to[0].type != pointerType;
    return areNumbers ? as(node, cast("bitcast", from.words[0], to[0].type))
                      : from;
  }
  std::ranges::replace(name.types, StringRef("RawPointer"), StringRef("Word"));
  std::optional<TypedBuiltin> builtin =
      name.types.empty() ? std::nullopt : TypedBuiltin::of(name);
  if (!builtin)
    return std::nullopt;
  IRType type = IRType::of(builtin->operand, types.isVector((*node)[0]->type)
                                                 ? layoutOf((*node)[0]).count
                                                 : 0);
  if (type.lanes && infoOf(builtin->builtin).hasFlag())
    return std::nullopt;
  SmallVector<Word, 3> operands;
  for (const Node *operand : node->operands)
    operands.push_back(wordOf(get(operand), type));
  SmallVector<Word, 2> results = emitBuiltin(*this, *builtin, operands);
  if (results.empty())
    return std::nullopt;
  if (results.size() == 1)
    return as(node, results[0]);
  return record({valueOf(results[0], *fieldOf(layoutOf(node), 0).layout),
                 valueOf(results[1], layouts.flag)});
}

/// LLVM's own needs a literal for its mask. It makes one of this.
Word FunctionLowering::shuffle(const Word &first, const Word &second,
                               const Word &mask) {
  Word result = Word::zero({first.type.kind, first.type.bits, mask.type.lanes}),
       count = Word::integer(mask.type.lane(), first.type.lanes);
  for (uint32_t lane = 0; lane < mask.type.lanes; ++lane) {
    Word choice = extractLane(mask, Word::size(lane)),
         source = select(compare("icmp ult", choice, count), first, second);
    result =
        insertLane(result, extractLane(source, binary("urem", choice, count)),
                   Word::size(lane));
  }
  return result;
}

NativeValue FunctionLowering::lowerVector(const Node *node) {
  SmallVector<Word, 3> operands;
  for (const NativeValue &value : getAll(node->operands))
    operands.append(value.words);
  if (operands.size() != node->operands.size()) {
    fail("an operand is no vector and no number");
    return none();
  }
  if (node->is(Builtin::Select))
    return as(node, select(operands[0], operands[1], operands[2]));
  if (node->is(Builtin::Shufflevector))
    return as(node, shuffle(operands[0], operands[1], operands[2]));
  // LLVM gives poison for a lane that is not there. The library checks first.
  if (node->is(Builtin::Extractelement))
    return as(node, extractLane(operands[0], operands[1]));
  return as(node, insertLane(operands[0], operands[1], operands[2]));
}

/// `destroyArray`, `copyArray` and the like. The operands are the destination,
/// the source if there is one, and the count.
void FunctionLowering::moveElements(Builtin builtin, const MemoryLayout &layout,
                                    ArrayRef<Node *> operands) {
  using enum Builtin;
  bool assignsCopies =
      llvm::is_contained({AssignCopyArrayNoAlias, AssignCopyArrayFrontToBack,
                          AssignCopyArrayBackToFront},
                         builtin);
  require(layout);
  Word to = pointer(operands[0]), count = size(operands.back());
  auto visitAll = [&](const Word &start, RuntimeFunction action) {
    if (!layout.isTrivial())
      repeat(count, [&](const Word &index) {
        visitAt(layout, element(start, index, layout.stride()),
                module.runtime(action));
      });
  };
  if (builtin == DestroyArray)
    return visitAll(to, RuntimeFunction::Release);
  Word from = pointer(operands[1]);
  if (assignsCopies || builtin == CopyArray)
    visitAll(from, RuntimeFunction::Retain);
  if (assignsCopies || builtin == AssignTakeArray)
    visitAll(to, RuntimeFunction::Release);
  moveBytes(to, from, binary("mul", count, Word::size(layout.stride())));
}

NativeValue FunctionLowering::lowerTrace(const Node *node, TypeId record) {
  using enum Builtin;
  if (node->is(AutoDiffProjectTopLevelSubcontext))
    return as(node,
              callRuntime(RuntimeFunction::FirstRecord, pointer((*node)[0])));
  bool isAdded = node->operands.size() == 2;
  SmallVector<Word, 3> arguments;
  if (isAdded)
    arguments.push_back(pointer((*node)[0]));
  // Before Swift 5.10 the size was given, and the record was never destroyed.
  if (node->is(AutoDiffCreateLinearMapContext) ||
      node->is(AutoDiffAllocateSubcontext)) {
    arguments.append({size(node->operands.back()), Word::zero(pointerType)});
  } else {
    const MemoryLayout &layout = layouts.of(record);
    require(layout);
    arguments.append({Word::size(layout.size), parent.visitorOf(layout)});
  }
  return as(node, callRuntime(isAdded ? RuntimeFunction::AddRecord
                                      : RuntimeFunction::CreateTrace,
                              arguments));
}

NativeValue FunctionLowering::lowerBuiltin(const Node *node) {
  using enum Builtin;
  const BuiltinSignature *signature = node->builtin;
  ArrayRef<Node *> operands = node->operands;
  auto refuse = [&] {
    fail("the builtin '" + (node->name ? context[node->name] : "") +
         "' is not supported");
    return none();
  };
  if (!signature || operands.size() < signature->numRequired)
    return refuse();
  if (std::optional<NativeValue> result = lowerArithmetic(node))
    return *result;

  ArrayRef<TypeId> arguments = types.argumentsIn(node->substitutions);
  // Some take a metatype and no generic argument.
  TypeId type =
      !arguments.empty()
          ? arguments[0]
          : instanceTypeOf(context,
                           operands.empty() ? TypeId() : operands.back()->type);
  switch (Builtin builtin = signature->name.builtin) {
  case Select:
  case Extractelement:
  case Insertelement:
  case Shufflevector:
    return lowerVector(node);

  // These give nothing, or zero.
  case Assume:
  case PrepareInitialization:
  case PoundAssert:
  case StaticReport:
  case Fence:
  case IntIsConstant:
  case Ifdef:
    return none();
  case Isbitwisetakable:
  case TargetOSVersionAtLeast:
  case TargetVariantOSVersionAtLeast:
  case TargetOSVersionOrVariantOSVersionAtLeast:
    return as(node, Word::size(1));
  case ZeroInitializer:
    if (!operands.empty())
      store(zero(pointeeOf(operands[0])), address(operands[0]));
    return none();
  case Ptrtoint:
  case Inttoptr:
  case AssumeAlignment:
  case COWBufferForReading:
  case AddressOfBorrowOpaque:
  case UnprotectedAddressOfBorrowOpaque:
    return get(operands[0]);

  case Sizeof:
  case Strideof:
  case Alignof: {
    const MemoryLayout &layout = layouts.of(type);
    require(layout);
    return as(node, Word::size(builtin == Sizeof     ? layout.size
                               : builtin == Strideof ? layout.stride()
                                                     : layout.alignment));
  }
  case IsSameMetatype:
    return as(node,
              compare("icmp eq", pointer(operands[0]), pointer(operands[1])));
  case GetEnumTag: {
    // Swift counts the cases that have payloads first.
    const MemoryLayout &layout = layouts.of(type);
    NativeValue value = load(layout, address(operands[0]));
    Word number = Word::size(0);
    for (auto [index, tag] : llvm::enumerate(layout.tagsOfCases))
      if (layout.tag.otherwise != index)
        number =
            select(isCase(value, index),
                   Word::size(tag + layout.tag.otherwise.has_value()), number);
    return as(node, number);
  }

  case AllocRaw:
    return as(node, callRuntime(RuntimeFunction::AllocateRaw,
                                {size(operands[0]), size(operands[1])}));
  case StackAlloc:
  case UnprotectedStackAlloc:
    return as(node,
              callRuntime(RuntimeFunction::AllocateRaw,
                          {binary("mul", size(operands[0]), size(operands[1])),
                           size(operands[2])}));
  case DeallocRaw:
  case StackDealloc:
    callRuntime(RuntimeFunction::DeallocateRaw, pointer(operands[0]));
    return none();
  case IntMemcpy:
  case IntMemmove:
  case IntMemset:
    parent.callBuiltIn(*this, builtin == IntMemset ? "memset" : "memmove", {},
                       layouts.unit, getAll(operands.take_front(3)));
    return none();
  case DestroyArray:
  case CopyArray:
  case TakeArrayNoAlias:
  case TakeArrayFrontToBack:
  case TakeArrayBackToFront:
  case AssignCopyArrayNoAlias:
  case AssignCopyArrayFrontToBack:
  case AssignCopyArrayBackToFront:
  case AssignTakeArray:
    moveElements(builtin, layouts.of(type), operands.drop_front());
    return none();

  case Once:
  case OnceWithContext:
    callRuntime(
        RuntimeFunction::Once,
        {pointer(operands[0]), pointer(operands[1]),
         builtin == Once ? Word::zero(pointerType) : pointer(operands[2])});
    return none();

  case AutoDiffCreateLinearMapContextWithType:
  case AutoDiffAllocateSubcontextWithType:
  case AutoDiffProjectTopLevelSubcontext:
  case AutoDiffCreateLinearMapContext:
  case AutoDiffAllocateSubcontext:
    return lowerTrace(node, type);

  case CondfailMessage:
    when(wordOf(get(operands[0]), flagType),
         [&] { callRuntime(RuntimeFunction::Fail, pointer(operands[1])); });
    return none();
  case IntTrap:
  case Unreachable:
  case ConditionallyUnreachable:
  case UnexpectedError:
    trapIf(Word::integer(flagType, 1),
           builtin == UnexpectedError ? "an error is thrown where none may be"
                                      : "it reaches a fatal error");
    return none();
  default:
    return refuse();
  }
}
