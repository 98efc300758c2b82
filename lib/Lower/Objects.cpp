// Boxes, objects, existentials and casts.
//
// An existential is a box that its copies share, and whose descriptor tells the
// type that it was made with. One that is bound to classes is the object
// itself.

#include "FunctionLowering.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Runtime/Runtime.h"
#include "witness/Transform/Metatypes.h"

using namespace witness;
using namespace witness::lower;

static constexpr int64_t objectHeaderSize = MemoryLayouts::headerSize;

static bool isOpened(const Context &context, TypeId type) {
  return type && context[type].is(TypeKind::Opened);
}

Word FunctionLowering::slotOfOpened(TypeId opened) {
  auto [entry, isNew] = openedTypes.try_emplace(opened);
  if (isNew)
    entry->second = stackSlot(layouts.pointer);
  return entry->second;
}

Word FunctionLowering::descriptorOfValue(const Node *value) {
  if (types.rules.isAddress(value->type))
    return dynamicTypeOf(offset(pointer(value), -objectHeaderSize));
  return layoutOf(value).is(MemoryLayout::Kind::Metatype)
             ? pointer(value)
             : dynamicTypeOf(pointer(value));
}

NativeValue FunctionLowering::lowerMetatype(const Node *node) {
  TypeId type = instanceTypeOf(context, node->type);
  if (!layoutOf(node).isExact)
    return zero(layoutOf(node));
  if (isOpened(context, type))
    return as(node, loadWord(pointerType, slotOfOpened(type)));
  if (!type || hasDynamicSelf(context, node->type) ||
      opt::openedTypeIn(context, type)) {
    fail("its type is known only at run time");
    return zero(layoutOf(node));
  }
  return as(node, parent.descriptorOf(*this, type));
}

/// A value of an opened type is always in a box.
void FunctionLowering::visitMemory(const Node *place, RuntimeFunction action) {
  if (!isOpened(context, types.pointeeOf(place->type))) {
    require(pointeeOf(place));
    return visitAt(pointeeOf(place), address(place), module.runtime(action));
  }
  Word visitor = loadWord(pointerType, offset(descriptorOfValue(place),
                                              offsetof(WitnessRtType, visit)));
  when(compare("icmp ne", visitor, Word::zero(pointerType)), [&] {
    call({}, visitor,
         {offset(pointer(place), -objectHeaderSize), module.runtime(action)});
  });
}

void FunctionLowering::copyAddress(const Node *node) {
  const Node *from = (*node)[0], *to = (*node)[1];
  if (isOpened(context, types.pointeeOf(from->type))) {
    if (!node->has(opt::Takes))
      visitMemory(from, RuntimeFunction::Retain);
    if (!node->has(opt::Initializes))
      visitMemory(to, RuntimeFunction::Release);
    return moveBytes(pointer(to), pointer(from),
                     binary("sub", sizeOfObjects(descriptorOfValue(from)),
                            Word::size(objectHeaderSize)));
  }
  NativeValue value = load(pointeeOf(from), address(from)),
              old = node->has(opt::Initializes)
                        ? none()
                        : load(pointeeOf(to), address(to));
  if (!node->has(opt::Takes))
    retain(value);
  store(value, address(to));
  release(old);
}

/// `alloc_ref [tail_elems $E * %count]* %metatype?, $Class`
NativeValue FunctionLowering::allocateObject(const Node *node,
                                             const PhraseView &phrase) {
  ArrayRef<Node *> counts = node->operands;
  Word descriptor = parent.descriptorOf(*this, node->type),
       bytes = Word::size(layouts.objectOf(node->type).size);
  if (node->is(Opcode::AllocRefDynamic)) {
    descriptor = pointer(counts.back());
    bytes = sizeOfObjects(descriptor);
    counts = counts.drop_back();
  }
  for (auto [index, count] : llvm::enumerate(counts)) {
    const MemoryLayout &tail = layouts.of(phrase.type(index));
    require(tail);
    // No memory has that many bytes, and their number does not overflow.
    constexpr int64_t maxBytes = INT64_MAX >> 4;
    trapIf(
        compare("icmp ugt", size(count), Word::size(maxBytes / tail.stride())),
        "out of memory");
    bytes = binary("add", alignUp(bytes, tail.alignment),
                   binary("mul", size(count), Word::size(tail.stride())));
  }
  return as(node, callRuntime(RuntimeFunction::Allocate, {descriptor, bytes}));
}

std::optional<NativeValue>
FunctionLowering::lowerObject(const Node *node, const PhraseView &phrase) {
  using enum Opcode;
  const Node *first = node->operands.empty() ? nullptr : (*node)[0];
  switch (node->opcode) {
  case AllocBox:
    return as(node, allocateBox(layouts.contentsOf(node->type)));
  case ProjectBox:
    return as(node,
              offset(pointer(first),
                     objectHeaderSize + fieldOf(layouts.contentsOf(first->type),
                                                phrase.number().value_or(0))
                                            .offset));
  case AllocRef:
  case AllocRefDynamic:
    return allocateObject(node, phrase);
  case DeallocRef:
    if (phrase.has(Flag::Stack))
      return none();
    [[fallthrough]];
  case DeallocBox:
  case DeallocExistentialBox:
    callRuntime(RuntimeFunction::Deallocate, pointer(first));
    return none();
  case DeallocPartialRef:
    // Only the subclasses of the given class have initialized their fields.
    for (TypeId type : parent.specializer.ancestryOf(first->type)) {
      if (type == instanceTypeOf(context, (*node)[1]->type))
        break;
      for (auto [bytes, field] : layouts.objectOf(type).fields)
        visitAt(*field, offset(pointer(first), bytes),
                module.runtime(RuntimeFunction::Release));
    }
    when(compare("icmp ne", dynamicTypeOf(pointer(first)),
                 parent.descriptorOf(*this, first->type)),
         [&] {
           callRuntime(RuntimeFunction::Fail,
                       module.string("the initializer of a superclass fails, "
                                     "which lowered code cannot undo"));
         });
    callRuntime(RuntimeFunction::Deallocate, pointer(first));
    return none();
  case RefTailAddr:
    return as(node,
              offset(pointer(first),
                     int64_t(llvm::alignTo(layouts.objectOf(first->type).size,
                                           pointeeOf(node).alignment))));
  case TailAddr: {
    Word end = element(pointer(first), size((*node)[1]),
                       pointeeOf(first).stride()),
         bits = toBits(end);
    return as(
        node,
        element(end,
                binary("sub", alignUp(bits, pointeeOf(node).alignment), bits),
                1));
  }
  case IsUnique:
    return as(node, callRuntime(RuntimeFunction::IsUnique,
                                loadWord(pointerType, address(first))));
  case BeginCowMutation:
    return record(
        {valueOf(callRuntime(RuntimeFunction::IsUnique, pointer(first)),
                 layouts.flag),
         get(first)});
  case UnmanagedRetainValue:
  case StrongCopyUnmanagedValue:
  case CopyUnmanagedValue:
    callRuntime(RuntimeFunction::Retain, pointer(first));
    return get(first);
  case UnmanagedReleaseValue:
    release(get(first));
    return none();
  case RefToBridgeObject:
    return as(node, binary("or", size(first), size((*node)[1])));
  case BridgeObjectToRef:
    // The highest bits are the flags of a string.
    return as(node, binary("and", size(first), Word::size(INT64_MAX >> 3)));
  case UncheckedRefCastAddr:
    storeWord(loadWord(pointerType, address(first)), address((*node)[1]));
    return none();
  case ValueMetatype: {
    TypeId type = types.rules.objectTypeOf(first->type);
    if (isOpened(context, type))
      return as(node, descriptorOfValue(first));
    if (!parent.specializer.isClass(type))
      return lowerMetatype(node);
    return as(node, dynamicTypeOf(type == first->type
                                      ? pointer(first)
                                      : loadWord(pointerType, address(first))));
  }
  default:
    return std::nullopt;
  }
}

std::optional<NativeValue>
FunctionLowering::lowerExistential(const Node *node, const PhraseView &phrase) {
  using enum Opcode;
  const Node *first = node->operands.empty() ? nullptr : (*node)[0];
  auto allocate = [&](TypeId type) {
    if (!isOpened(context, type))
      require(layouts.of(type));
    Word descriptor = isOpened(context, type)
                          ? loadWord(pointerType, slotOfOpened(type))
                          : parent.descriptorOfExistential(type);
    return callRuntime(RuntimeFunction::Allocate,
                       {descriptor, sizeOfObjects(descriptor)});
  };
  auto open = [&](const Word &descriptor, const Word &result) {
    storeWord(descriptor, slotOfOpened(opt::openedTypeIn(context, node->type)));
    return as(node, result);
  };
  switch (node->opcode) {
  case AllocStack:
    return as(node, contentsOf(allocate(types.pointeeOf(node->type))));
  case DeallocStack:
    if (first->is(AllocStack))
      callRuntime(RuntimeFunction::Deallocate,
                  offset(pointer(first), -objectHeaderSize));
    return none();
  case InitExistentialAddr: {
    Word box = allocate(types.pointeeOf(node->type));
    storeWord(box, address(first));
    return as(node, contentsOf(box));
  }
  case AllocExistentialBox:
    return as(node, allocate(phrase.type(1)));
  case ProjectExistentialBox:
    return as(node, contentsOf(pointer(first)));
  case DeinitExistentialAddr:
    callRuntime(RuntimeFunction::Deallocate,
                loadWord(pointerType, address(first)));
    return none();
  case OpenExistentialAddr: {
    Word box = loadWord(pointerType, address(first));
    if (phrase.has(Flag::MutableAccess))
      storeWord(box = callRuntime(RuntimeFunction::UniqueBox, box),
                address(first));
    return open(dynamicTypeOf(box), contentsOf(box));
  }
  case OpenExistentialBox:
    return open(dynamicTypeOf(pointer(first)), contentsOf(pointer(first)));
  case OpenExistentialRef:
  case OpenExistentialMetatype:
    return open(descriptorOfValue(first), pointer(first));
  default:
    return std::nullopt;
  }
}

/// Whether one metatype can be cast to another, where their types tell.
static std::optional<bool> castMetatype(opt::Types &types, TypeId from,
                                        TypeId to) {
  TypeId instance = instanceTypeOf(types.context, from),
         goal = instanceTypeOf(types.context, to);
  for (; types.context[from].is(TypeKind::Modified);
       from = types.context[from][0])
    if (types.context[from].is(Modifier::Any))
      return std::nullopt;
  if (!instance || !goal || opt::openedTypeIn(types.context, instance))
    return std::nullopt;
  // An existential type conforms to nothing.
  bool isBound =
      !types.isExistential(instance) &&
      (types.isExistential(goal) || types.specializer.isClass(goal) ||
       types.context[goal].isNamed(names::anyObject));
  Verdict verdict = instance == goal ? Verdict::Yes
                    : isBound ? types.specializer.conforms(instance, goal)
                              : Verdict::No;
  if (verdict == Verdict::Unknown ||
      (verdict == Verdict::No && types.specializer.isClass(instance)))
    return std::nullopt;
  return verdict == Verdict::Yes;
}

/// It knows casts to the same type, to a class, of a known metatype, and from
/// an existential to a struct or an enum that is not converted part by part.
NativeValue FunctionLowering::lowerCast(const Node *node,
                                        const PhraseView &phrase) {
  const Node *first = (*node)[0];
  bool isAddress = types.rules.isAddress(first->type),
       isChecked = node->is(Opcode::CheckedCastBr) ||
                   node->is(Opcode::CheckedCastAddrBr);
  TypeId from = types.rules.objectTypeOf(first->type),
         to = isAddress   ? types.pointeeOf((*node)[1]->type)
              : isChecked ? types.rules.elementOf(node->type, 0)
                          : node->type;
  // Whether a value of the type can be cast to `other` only if they are the
  // same.
  auto isRigid = [&](TypeId type, TypeId other) {
    TypeNode written = context[type];
    StringRef name = written.is(TypeKind::Named) ? context[written.name()] : "";
    return (types.partsOf(type) || types.enumOf(type)) &&
           !(written.is(TypeKind::Tuple) &&
             (context[other].is(TypeKind::Tuple) ||
              types.isExistential(other))) &&
           name != "Optional" && name != "AnyHashable" &&
           !(llvm::is_contained({"Array", "Dictionary", "Set"}, name) &&
             (context[other].isNamed(written.name()) ||
              types.isExistential(other)));
  };
  NativeValue source = isAddress ? load(layouts.of(from), address(first))
                                 : get(first),
              result = source;
  Word succeeds = Word::integer(flagType, from == to);
  bool isBoxed = isAddress && types.isExistential(from) && isRigid(to, from);
  bool isObject = parent.specializer.isClass(from) ||
                  context[from].isNamed(names::anyObject) ||
                  (!isAddress && types.isExistential(from));
  if (isObject && parent.specializer.isClass(to)) {
    // The only objects of the caller's are arrays.
    Word object = wordOf(source, pointerType),
         flags = binary("and", loadWord(sizeType, object),
                        Word::size(WitnessRtIsOwn));
    Word isOwn = compare("icmp ne", flags, Word::size(0)),
         own = dynamicTypeOf(object), wanted = parent.descriptorOf(*this, to);
    Word actual =
        select(isOwn, own,
               parent.descriptorOf(
                   *this, types.named("__ContiguousArrayStorageBase")));
    succeeds =
        phrase.has(Flag::Exact)
            ? compare("icmp eq", actual, wanted)
            : resize(callRuntime(RuntimeFunction::IsSubclass, {actual, wanted}),
                     flagType);
  } else if (std::optional<bool> known = castMetatype(types, from, to)) {
    succeeds = Word::integer(flagType, *known);
  } else if (isBoxed) {
    Word actual = dynamicTypeOf(wordOf(source, pointerType));
    trapIf(call({flagType}, parent.findsWrapper(), actual),
           "lowered code cannot cast what an optional in an existential holds");
    succeeds = compare("icmp eq", actual, parent.descriptorOfExistential(to));
  } else if (from != to && !(isRigid(from, to) && isRigid(to, from))) {
    fail("the cast from '" + spell(context, from) + "' to '" +
         spell(context, to) + "' is not supported");
  }
  if (!isChecked)
    trapIf(binary("xor", succeeds, Word::integer(flagType, 1)),
           "a value cannot be cast to '" + spell(context, to) + "'");
  if (!isAddress)
    return isChecked ? record({reshape(source, parent.layoutOf(to)),
                               valueOf(succeeds, layouts.flag)})
                     : source;

  when(succeeds, [&] {
    result = isBoxed
                 ? load(layouts.of(to), contentsOf(wordOf(source, pointerType)))
                 : reshape(source, layouts.of(to));
    retain(result);
    store(result, address((*node)[1]));
    if (!phrase.has(Flag::CopyOnSuccess) && !phrase.has(Flag::TakeAlways))
      release(source);
  });
  if (phrase.has(Flag::TakeAlways))
    release(source);
  return as(node, succeeds);
}

NativeValue FunctionLowering::lowerOther(const Node *node) {
  using enum Opcode;
  PhraseView phrase = context.view(*node->phrase);
  const Node *first = node->operands.empty() ? nullptr : (*node)[0];
  switch (node->opcode) {
  case BindMemory:
  case RebindMemory:
  case BaseAddrForOffset:
  case ClassifyBridgeObject:
    return none();
  case AddressToPointer:
  case PointerToAddress:
  case Upcast:
  case UncheckedRefCast:
  case RefToRawPointer:
  case RawPointerToRef:
  case RefToUnmanaged:
  case UnmanagedToRef:
  case EndCowMutation:
  case InitExistentialRef:
  case InitExistentialMetatype:
  case VectorBaseAddr:
  case ValueToBridgeObject:
  case BridgeObjectToWord:
    return get(first);
  case IndexRawPointer:
    return as(node, element(pointer(first), size((*node)[1]), 1));
  case StringLiteral:
    if (!phrase.string() || phrase.keyword() == "utf16")
      break;
    return as(node, module.string(unescapeString(context[phrase.string()])));
  case GlobalAddr:
    return as(node,
              parent.addressOfGlobal(*this, phrase.symbol(), node->client));
  case AllocGlobal:
    if (std::optional<Provided<Global>> global =
            parent.specializer.program.findGlobal(phrase.symbol(),
                                                  node->client)) {
      TypeId type =
          parent.specializer.resolveWritten(global->item.type, global->module);
      ownGlobals.emplace_back(
          parent.addressOfGlobal(*this, phrase.symbol(), node->client),
          &layouts.of(type));
      if (!routine.isLibrary && parent.mayCaptureVariable(type, graph))
        fail("the global " + quoteSymbol(context[phrase.symbol()]) +
             " holds a closure that may capture a variable, which lowered code "
             "cannot share with Swift");
    }
    return none();
  case DifferentiableFunction: {
    // Unless swiftc has differentiated the module, it leaves out the
    // derivatives.
    NativeValues functions = getAll(node->operands);
    if (functions.size() == 1)
      functions.resize(3,
                       valueOf(parent.missingDerivative(), layouts.function));
    return record(functions);
  }
  case DifferentiableFunctionExtract:
    if (const Node *bundle = originOfFunction(context, first);
        bundle->is(Opcode::DifferentiableFunction) &&
        opt::bundleIndexOf(phrase) >= bundle->operands.size())
      fail("the code asks for a derivative, as 'gradient(at:)' does, that "
           "swiftc has not made; compute it outside, and pass it in");
    return part(get(first), opt::bundleIndexOf(phrase));
  case CheckedCastBr:
  case CheckedCastAddrBr:
  case UnconditionalCheckedCast:
  case UnconditionalCheckedCastAddr:
    return lowerCast(node, phrase);
  default:
    if (std::optional<NativeValue> result = lowerObject(node, phrase))
      return *result;
    if (std::optional<NativeValue> result = lowerExistential(node, phrase))
      return *result;
  }
  fail("'" + infoOf(node->opcode).mnemonic + "' is not supported");
  return none();
}
