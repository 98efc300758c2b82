// Takes values apart and puts them together, in registers, in memory and in
// calls.

#include "ModuleLowering.h"
#include "witness/Runtime/Runtime.h"
#include "witness/Support/Status.h"

using namespace witness;
using namespace witness::lower;
using LayoutKind = MemoryLayout::Kind;

static_assert(WitnessRtHeaderSize == MemoryLayouts::headerSize);

ValueWriter::ValueWriter(ModuleLowering &parent)
    : FunctionWriter(parent.writer), parent(parent), layouts(parent.layouts) {}

void ValueWriter::fail(const Twine &reason) {
  if (failure.empty())
    failure = reason.str();
}

ArrayRef<Leaf> ValueWriter::leavesOf(const MemoryLayout &layout) {
  const absl::StatusOr<std::vector<Leaf>> &leaves = parent.leaves.of(layout);
  if (leaves.ok())
    return *leaves;
  fail(messageOf(leaves.status()));
  return {};
}

void ValueWriter::addPieces(const NativeValue &value, int64_t offset,
                            SmallVectorImpl<Piece> &pieces) {
  for (auto [leaf, word] :
       llvm::zip_equal(leavesOf(*value.layout), value.words))
    pieces.emplace_back(offset + leaf.offset, &word);
}

/// The pieces are in order, and do not overlap.
Word ValueWriter::assemble(IRType type, int64_t offset,
                           ArrayRef<Piece> pieces) {
  const Piece *piece = llvm::partition_point(pieces, [&](Piece each) {
    return each.first + each.second->type.size() <= offset;
  });
  IRType integer = IRType::integer(8 * type.size());
  std::optional<Word> all;
  for (; piece != pieces.end() && piece->first < offset + type.size();
       ++piece) {
    int64_t shift = 8 * (piece->first - offset);
    if (!shift && piece->second->type == type)
      return *piece->second;
    Word bits = toBits(*piece->second);
    if (shift < 0)
      bits = binary("lshr", bits, Word::integer(bits.type, -shift));
    bits = resize(bits, integer);
    if (shift > 0)
      bits = binary("shl", bits, Word::integer(integer, shift));
    all = all ? binary("or", *all, bits) : bits;
  }
  return all ? fromBits(*all, type) : Word::zero(type);
}

NativeValue ValueWriter::assemble(const MemoryLayout &layout,
                                  ArrayRef<Piece> pieces) {
  return fill(layout, [&](const Leaf &leaf) {
    return assemble(leaf.type, leaf.offset, pieces);
  });
}

NativeValue ValueWriter::fill(const MemoryLayout &layout,
                              function_ref<Word(const Leaf &)> passed) {
  NativeValue value{&layout};
  for (const Leaf &leaf : leavesOf(layout))
    value.words.push_back(
        leaf.isImplied() ? Word{leaf.type, leaf.constant.str()} : passed(leaf));
  return value;
}

NativeValue ValueWriter::slice(const NativeValue &value, uint32_t offset,
                               const MemoryLayout &layout) {
  if (!offset && value.layout == &layout)
    return value;
  SmallVector<Piece> pieces;
  addPieces(value, -int64_t(offset), pieces);
  return assemble(layout, pieces);
}

NativeValue ValueWriter::valueOf(const Word &word, const MemoryLayout &layout) {
  return assemble(layout, Piece(0, &word));
}

Word ValueWriter::wordOf(const NativeValue &value, IRType type,
                         uint32_t offset) {
  SmallVector<Piece> pieces;
  addPieces(value, 0, pieces);
  return assemble(type, offset, pieces);
}

MemoryLayout::Field ValueWriter::fieldOf(const MemoryLayout &layout,
                                         uint32_t index) {
  if (index < layout.numParts())
    return layout.part(index);
  require(layout);
  fail("a value lacks a part that is used");
  return {0, &layouts.unit};
}

NativeValue ValueWriter::part(const NativeValue &whole, uint32_t index) {
  auto [offset, layout] = fieldOf(*whole.layout, index);
  return slice(whole, offset, *layout);
}

NativeValue ValueWriter::compose(const MemoryLayout &layout,
                                 ArrayRef<NativeValue> parts) {
  SmallVector<Piece> pieces;
  for (auto [index, value] : llvm::enumerate(parts))
    addPieces(value, fieldOf(layout, index).offset, pieces);
  return assemble(layout, pieces);
}

NativeValue ValueWriter::record(ArrayRef<NativeValue> parts) {
  return compose(layouts.recordOf(llvm::to_vector(llvm::map_range(
                     parts, std::mem_fn(&NativeValue::layout)))),
                 parts);
}

/// None if the case's payload tells it, or nothing needs to.
static std::optional<Word> tagOfCase(const MemoryLayout &layout,
                                     uint32_t index) {
  if (!layout.tag.size || layout.tag.otherwise == index ||
      index >= layout.tagsOfCases.size())
    return std::nullopt;
  return Word::integer(IRType::integer(8 * layout.tag.size),
                       int64_t(layout.tag.first + layout.tagsOfCases[index]));
}

NativeValue ValueWriter::makeCase(const MemoryLayout &layout, uint32_t index,
                                  const NativeValue *payload) {
  SmallVector<Piece> pieces;
  if (fieldOf(layout, index).layout->size && payload)
    addPieces(*payload, 0, pieces);
  std::optional<Word> tag = tagOfCase(layout, index);
  if (tag)
    pieces.emplace_back(layout.tag.offset, &*tag);
  return assemble(layout, pieces);
}

Word ValueWriter::isCase(const NativeValue &value, uint32_t index) {
  const MemoryLayout::Tag &tag = value.layout->tag;
  fieldOf(*value.layout, index);
  if (!tag.size)
    return Word::integer(flagType, 1);
  Word bits = wordOf(value, IRType::integer(8 * tag.size), tag.offset);
  if (std::optional<Word> own = tagOfCase(*value.layout, index))
    return compare("icmp eq", bits, *own);
  return compare(
      "icmp uge",
      binary("sub", bits, Word::integer(bits.type, int64_t(tag.first))),
      Word::integer(bits.type, int64_t(tag.cases.size())));
}

void ValueWriter::injectCase(const MemoryLayout &layout, uint32_t index,
                             const Address &address) {
  // The references of a payload that is absent must be null.
  if (!fieldOf(layout, index).layout->size)
    store(makeCase(layout, index, nullptr), address);
  else if (std::optional<Word> tag = tagOfCase(layout, index))
    storeWord(*tag,
              {offset(address.pointer, layout.tag.offset), address.aliasClass},
              1);
}

Word ValueWriter::spill(const NativeValue &value) {
  Word slot = stackSlot(*value.layout);
  store(value, slot);
  return slot;
}

/// Raw memory need not give a vector more than a word's alignment.
static uint32_t alignmentOf(const MemoryLayout &layout, const Leaf &leaf) {
  return llvm::MinAlign(std::min(layout.alignment, MemoryLayouts::wordSize),
                        leaf.offset);
}

NativeValue ValueWriter::load(const MemoryLayout &layout,
                              const Address &address) {
  return fill(layout, [&](const Leaf &leaf) {
    return loadWord(leaf.type,
                    {offset(address.pointer, leaf.offset), address.aliasClass},
                    alignmentOf(layout, leaf));
  });
}

void ValueWriter::store(const NativeValue &value, const Address &address) {
  for (auto [leaf, word] :
       llvm::zip_equal(leavesOf(*value.layout), value.words))
    storeWord(word, {offset(address.pointer, leaf.offset), address.aliasClass},
              alignmentOf(*value.layout, leaf));
}

void ValueWriter::visit(const NativeValue &value, const Word &action) {
  if (value.words.empty())
    return;
  for (auto [offset, layout] : value.layout->counted) {
    if (!layout->is(LayoutKind::Reference))
      call({}, parent.visitorOf(*layout),
           {spill(slice(value, offset, *layout)), action});
    else if (Word reference = wordOf(value, pointerType, offset);
             reference.text != "null")
      call({}, action, reference);
  }
}

void ValueWriter::visitAt(const MemoryLayout &whole, const Address &address,
                          const Word &action) {
  for (auto [bytes, layout] : whole.counted) {
    Word place = offset(address.pointer, bytes);
    if (layout->is(LayoutKind::Reference))
      call({}, action, loadWord(pointerType, {place, address.aliasClass}));
    else
      call({}, parent.visitorOf(*layout), {place, action});
  }
}

Word ValueWriter::allocateBox(const MemoryLayout &contents) {
  require(contents);
  return callRuntime(RuntimeFunction::Allocate,
                     {parent.descriptorOfBox(contents),
                      Word::size(MemoryLayouts::headerSize + contents.size)});
}

Word ValueWriter::dynamicTypeOf(const Word &object) {
  return callExternal(
      pointerType, "llvm.ptrmask.p0.i64",
      {loadWord(pointerType, object), Word::size(~int64_t(WitnessRtFlags))});
}

Word ValueWriter::sizeOfObjects(const Word &descriptor) {
  return loadWord(sizeType, offset(descriptor, offsetof(WitnessRtType, size)));
}

Word ValueWriter::countOf(const Word &array) {
  return loadWord(sizeType, {contentsOf(array), AliasClass::ArrayHeader});
}

Word ValueWriter::elementsOf(const Word &array) {
  return offset(array, WitnessRtElementsOffset);
}

static bool isPassed(const Leaf &leaf) { return !leaf.isImplied(); }

bool ValueWriter::isReturnedIndirectly(const MemoryLayout &layout) {
  return llvm::count_if(leavesOf(layout), isPassed) > 1;
}

Word ValueWriter::directResultOf(const MemoryLayout &layout) {
  ArrayRef<Leaf> leaves = leavesOf(layout);
  if (llvm::count_if(leaves, isPassed) != 1)
    return {};
  const Leaf &only = *llvm::find_if(leaves, isPassed);
  return {only.type, "", only.extension};
}

NativeValues ValueWriter::receive(const NativeSignature &signature) {
  ownResult = signature.result;
  if (isReturnedIndirectly(*ownResult))
    resultAddress = addParameter(pointerType);
  NativeValues arguments;
  for (const MemoryLayout *layout : signature.arguments)
    arguments.push_back(fill(*layout, [&](const Leaf &leaf) {
      return addParameter(leaf.type, leaf.extension);
    }));
  if (signature.hasContext || signature.error)
    ownContext = addParameter(pointerType);
  if (signature.error)
    errorAddress = addParameter(pointerType);
  return arguments;
}

void ValueWriter::give(const NativeValue &result) {
  if (errorAddress.type != voidType)
    store(record({part(result, 2), part(result, 1)}), errorAddress);
  NativeValue value = reshape(result, *ownResult);
  if (isReturnedIndirectly(*ownResult)) {
    store(value, resultAddress);
    return ret();
  }
  for (auto [leaf, word] : llvm::zip_equal(leavesOf(*ownResult), value.words))
    if (isPassed(leaf))
      return ret(word);
  ret();
}

void ValueWriter::define(StringRef linkage, const Twine &name) {
  finish(linkage, name, directResultOf(*ownResult));
}

NativeValue ValueWriter::call(const Word &entry,
                              const NativeSignature &signature,
                              ArrayRef<NativeValue> arguments,
                              const Word &context) {
  const MemoryLayout &result = *signature.result;
  if (arguments.size() != signature.arguments.size())
    fail("a function is called with other arguments than it takes");
  SmallVector<Word> words;
  if (isReturnedIndirectly(result))
    words.push_back(stackSlot(result));
  for (auto [layout, argument] : llvm::zip(signature.arguments, arguments)) {
    NativeValue value = reshape(argument, *layout);
    for (auto [leaf, word] : llvm::zip_equal(leavesOf(*layout), value.words))
      if (isPassed(leaf))
        words.push_back({word.type, word.text, leaf.extension});
  }
  if (signature.hasContext || signature.error)
    words.push_back(context);
  const MemoryLayout *thrown =
      signature.error ? &layouts.recordOf({&layouts.flag, signature.error})
                      : nullptr;
  if (thrown)
    words.push_back(spill(zero(*thrown)));
  Word direct = call(directResultOf(result), entry, words);
  NativeValue value = isReturnedIndirectly(result)
                          ? load(result, words[0])
                          : fill(result, [&](const Leaf &) { return direct; });
  if (!thrown)
    return value;
  NativeValue outcome = load(*thrown, words.back());
  return record({value, part(outcome, 1), part(outcome, 0)});
}
