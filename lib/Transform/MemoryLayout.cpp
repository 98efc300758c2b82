// Computes sizes, offsets and the tags of enums.

#include "witness/Transform/MemoryLayout.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using LayoutKind = MemoryLayout::Kind;

std::string witness::whyUnknown(const Context &context,
                                const MemoryLayout &layout) {
  return "cannot tell how " +
         (layout.type ? "'" + spell(context, layout.type) + "'" : "a value") +
         " is stored";
}

static MemoryLayout unknownLayout(TypeId culprit) {
  return {.kind = LayoutKind::Unknown, .type = culprit};
}

static MemoryLayout wordLayout(LayoutKind kind, uint64_t numInvalid) {
  constexpr uint32_t size = MemoryLayouts::wordSize;
  return {.kind = kind,
          .size = size,
          .alignment = size,
          .niche = {0, size, 0, numInvalid}};
}

static MemoryLayout inexact(MemoryLayout layout) {
  layout.isExact = false;
  return layout;
}

static MemoryLayout numberLayout(LayoutKind kind, uint32_t bits) {
  constexpr uint32_t maxAlignment = 16;
  auto size = uint32_t(llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8)));
  MemoryLayout layout{.kind = kind,
                      .size = size,
                      .alignment = std::min(size, maxAlignment),
                      .count = bits};
  layout.hasFloat = kind == LayoutKind::Float;
  layout.hasNarrowFloat = layout.hasFloat && bits < 64;
  if (bits < 8)
    layout.niche = {0, 1, 1U << bits, 256 - (1U << bits)};
  return layout;
}

static void inherit(MemoryLayout &whole, const MemoryLayout &part) {
  whole.alignment = std::max(whole.alignment, part.alignment);
  whole.isExact &= part.isExact;
  whole.hasFloat |= part.hasFloat;
  whole.hasNarrowFloat |= part.hasNarrowFloat;
}

/// Lays out the fields after those that `record` has.
static MemoryLayout appendFields(MemoryLayout record,
                                 ArrayRef<const MemoryLayout *> fields) {
  record.kind = LayoutKind::Record;
  record.fields.clear();
  for (const MemoryLayout *field : fields) {
    if (field->is(LayoutKind::Unknown))
      return *field;
    auto offset =
        uint32_t(field->size ? llvm::alignTo(record.size, field->alignment)
                             : record.size);
    record.size = offset + field->size;
    if (record.size > MemoryLayouts::maxSize)
      return unknownLayout({});
    record.fields.push_back({offset, field});
    for (MemoryLayout::Field counted : field->counted)
      record.counted.push_back({offset + counted.offset, counted.layout});
    if (field->niche.count > record.niche.count) {
      record.niche = field->niche;
      record.niche.offset += offset;
    }
    inherit(record, *field);
  }
  return record;
}

static MemoryLayout rowLayout(const MemoryLayout &element, uint64_t count) {
  if (element.is(LayoutKind::Unknown))
    return element;
  if (count > MemoryLayouts::maxSize / element.stride())
    return unknownLayout({});
  MemoryLayout row{.kind = LayoutKind::Row,
                   .size =
                       uint32_t(element.size ? count * element.stride() : 0),
                   .count = uint32_t(count),
                   .fields = {{0, &element}}};
  inherit(row, element);
  if (count)
    row.niche = element.niche;
  // `remember` fills in the layout's own address.
  if (count && !element.isTrivial())
    row.counted = {{0, nullptr}};
  return row;
}

static MemoryLayout enumLayout(ArrayRef<const MemoryLayout *> payloads) {
  MemoryLayout layout{.kind = LayoutKind::Enum};
  SmallVector<uint32_t, 2> full, empty;
  for (auto [index, payload] : llvm::enumerate(payloads)) {
    if (payload->is(LayoutKind::Unknown))
      return *payload;
    (payload->size ? full : empty).push_back(index);
    layout.fields.push_back({0, payload});
    layout.size = std::max(layout.size, payload->size);
    inherit(layout, *payload);
    if (!payload->isTrivial())
      layout.counted = {{0, nullptr}};
  }
  const MemoryLayout *only = full.size() == 1 ? payloads[full[0]] : nullptr;
  if (only)
    layout.counted = only->counted;

  if (only && only->niche.count >= empty.size()) {
    MemoryLayout::Niche niche = only->niche;
    layout.tag = {niche.offset, empty.empty() ? 0 : niche.size, niche.first,
                  empty, full[0]};
    layout.niche = {niche.offset, niche.size, niche.first + empty.size(),
                    niche.count - empty.size()};
  } else {
    uint64_t count = payloads.size();
    uint32_t size = count <= 1         ? 0
                    : count <= 1 << 8  ? 1
                    : count <= 1 << 16 ? 2
                                       : 4;
    layout.tag = {layout.size, size, 0, full};
    layout.tag.cases.append(empty);
    if (size && !only)
      layout.niche = {layout.size, size, count, (1ULL << 8 * size) - count};
    layout.size += size;
    if (full.empty())
      layout.alignment = std::max(size, 1U);
    // Swift numbers the empty cases in the payload's bytes, and uses spare
    // bits.
    else
      layout.isExact &= only && empty.size() == 1;
  }
  layout.tagsOfCases.resize(payloads.size());
  for (auto [value, index] : llvm::enumerate(layout.tag.cases))
    layout.tagsOfCases[index] = value;
  return layout;
}

MemoryLayouts::MemoryLayouts(Specializer &specializer)
    : specializer(specializer), context(specializer.context),
      unit(recordOf({})), flag(integer(1)), word(integer(64)),
      pointer(of(builtinType(context, "RawPointer"))),
      reference(of(builtinType(context, "NativeObject"))),
      metatype(all.emplace_back(
          wordLayout(LayoutKind::Metatype, leastValidPointer))),
      entry(
          all.emplace_back(wordLayout(LayoutKind::Pointer, leastValidPointer))),
      function(recordOf({&entry, &reference})),
      borrowedFunction(recordOf({&entry, &pointer})) {}

/// A type that holds itself finds its own layout still unknown.
template <typename Key>
const MemoryLayout &
MemoryLayouts::remember(absl::flat_hash_map<Key, MemoryLayout *> &known,
                        const Key &key, function_ref<MemoryLayout()> compute) {
  auto [found, isNew] = known.try_emplace(key);
  if (!isNew)
    return *found->second;
  MemoryLayout &layout = *(found->second = &all.emplace_back());
  if (depth < limits::typeDepth) {
    ++depth;
    layout = compute();
    --depth;
  }
  for (MemoryLayout::Field &counted : layout.counted)
    if (!counted.layout)
      counted.layout = &layout;
  if constexpr (std::is_same_v<Key, TypeId>)
    if (!layout.is(LayoutKind::Unknown) || !layout.type)
      layout.type = key;
  return layout;
}

const MemoryLayout &MemoryLayouts::of(TypeId type) {
  while (type && (context[type].is(TypeKind::Labeled) ||
                  context[type].is(Modifier::MoveOnly) ||
                  context[type].is(Modifier::DynamicSelf)))
    type = context[type][0];
  if (type && context[type].is(TypeKind::Address))
    return pointer;
  return remember(values, type, [&] { return compute(type); });
}

const MemoryLayout &MemoryLayouts::objectOf(TypeId type) {
  type = specializer.rules.objectTypeOf(type);
  return remember(objects, type, [&] { return computeObject(type); });
}

const MemoryLayout &MemoryLayouts::contentsOf(TypeId box) {
  box = specializer.rules.objectTypeOf(box);
  SmallVector<const MemoryLayout *, 1> fields;
  while (TypeId field = specializer.rules.boxFieldOf(box, fields.size()))
    fields.push_back(&of(field));
  return box && context[box].is(TypeKind::Box) ? recordOf(fields) : of({});
}

const MemoryLayout &
MemoryLayouts::recordOf(ArrayRef<const MemoryLayout *> fields) {
  return remember(records, fields.vec(),
                  [&] { return appendFields({}, fields); });
}

const MemoryLayout &MemoryLayouts::rowOf(const MemoryLayout &element,
                                         uint64_t count) {
  return remember(rows, std::pair(&element, count),
                  [&] { return rowLayout(element, count); });
}

const MemoryLayout &MemoryLayouts::integer(uint32_t bits) {
  return of(builtinType(context, "Int" + std::to_string(bits)));
}

MemoryLayout MemoryLayouts::compute(TypeId type) {
  if (!type || context[type].exceedsLimits())
    return unknownLayout({});
  TypeNode node = context[type];
  if (isFunctionType(context, type))
    return computeFunction(type);
  if (node.is(TypeKind::Metatype) || node.is(Modifier::Thick) ||
      (node.is(Modifier::Any) && context[node[0]].is(TypeKind::Metatype)))
    return metatype;
  if (node.is(Modifier::Thin))
    return inexact(metatype);
  if (node.is(Modifier::Weak) || node.is(Modifier::Unowned) ||
      node.is(Modifier::Unmanaged)) {
    MemoryLayout layout = wordLayout(LayoutKind::Pointer, 0);
    layout.niche = of(node[0]).niche;
    layout.isExact = !node.is(Modifier::Weak);
    return layout;
  }
  if (node.is(TypeKind::Box))
    return reference;
  if (node.is(Modifier::Any) || node.is(TypeKind::Composition))
    return context[node[0]].isNamed(names::anyObject) ? reference
                                                      : inexact(reference);
  if (SmallVector<TypeId> elements;
      specializer.rules.getElements(type, elements)) {
    SmallVector<const MemoryLayout *> fields;
    for (TypeId element : elements)
      if (fields.emplace_back(&of(element))->is(LayoutKind::Unknown))
        break;
    return appendFields({}, fields);
  }
  if (StringRef name = builtinNameOf(context, type); !name.empty())
    return computeBuiltin(type, name);
  return computeNominal(type);
}

MemoryLayout MemoryLayouts::computeBuiltin(TypeId type, StringRef name) {
  if (name == "RawPointer")
    return wordLayout(LayoutKind::Pointer, 1);
  if (name == "NativeObject" || name == "BridgeObject") {
    MemoryLayout layout = wordLayout(LayoutKind::Reference, leastValidPointer);
    layout.counted = {{0, nullptr}};
    return layout;
  }
  if (name == "SILToken")
    return word;
  if (name == "Executor")
    return inexact(pointer);
  TypeNode node = context[type];
  if (uint64_t count = 0; name == "FixedArray")
    return node.numChildren == 3 && context[node[1]].is(TypeKind::Integer) &&
                   !context[context[node[1]].name()].getAsInteger(10, count)
               ? rowLayout(of(node[2]), count)
               : unknownLayout(type);
  if (name == "Word" || name == "IntLiteral")
    return numberLayout(LayoutKind::Integer, name == "Word" ? 64 : 128);

  std::optional<BuiltinType> builtin = BuiltinType::parse(name);
  constexpr uint32_t maxBits = 128;
  if (builtin && builtin->lanes) {
    const MemoryLayout &lane = of(builtinType(context, name.split('x').second));
    MemoryLayout vector = rowLayout(lane, builtin->lanes);
    vector.alignment =
        std::clamp<uint32_t>(llvm::PowerOf2Ceil(vector.size), 1, 16);
    vector.niche = {};
    vector.isExact = lane.count >= 8;
    return vector;
  }
  if (!builtin || !builtin->bits || builtin->bits > maxBits)
    return unknownLayout(type);
  return numberLayout(builtin->kind == BuiltinType::Kind::Float
                          ? LayoutKind::Float
                          : LayoutKind::Integer,
                      builtin->bits);
}

/// A `@differentiable` function is its original, its JVP and its VJP.
MemoryLayout MemoryLayouts::computeFunction(TypeId type) {
  std::optional<FunctionType> signature = FunctionType::decode(context, type);
  if (!signature)
    return unknownLayout(type);
  bool isThin = closureOf(context, *signature) == Closure::None;
  const MemoryLayout &plain =
      isThin || signature->hasAnyOf(context, Modifier::NoEscape)
          ? borrowedFunction
          : function;
  MemoryLayout layout = signature->hasAnyOf(context, Modifier::Differentiable)
                            ? appendFields({}, {&plain, &plain, &plain})
                            : plain;
  layout.isExact = !isThin;
  return layout;
}

SmallVector<const MemoryLayout *>
MemoryLayouts::ofMembers(const Aggregate &aggregate) {
  SmallVector<const MemoryLayout *> layouts;
  // A generic type can hold ever larger instances of itself, in each member.
  for (const StoredMember &member : aggregate.members)
    if (layouts.emplace_back(&of(member.type))->is(LayoutKind::Unknown))
      break;
  return layouts;
}

MemoryLayout MemoryLayouts::computeNominal(TypeId type) {
  TypeRules &rules = specializer.rules;
  // Only a name that nothing declares is `some Name`.
  TypeId named = context[type].is(Modifier::Some) ? context[type][0] : type;
  const Nominal *nominal = rules.types.catalog.find(named);
  if (!nominal || nominal->isAmbiguous || (named != type && nominal->isKnown()))
    return unknownLayout(type);
  if (context[type].isNamed(names::anyObject) || specializer.isClass(type))
    return reference;
  if (nominal->kind() == DeclarationKind::Protocol ||
      context[context[named].name()] == "Any")
    return inexact(reference);

  const Aggregate *aggregate = rules.aggregateOf(type);
  if (!aggregate && !nominal->declaration)
    return inexact({.kind = LayoutKind::Opaque});
  if (!aggregate || specializer.hasValueDeinitializer(type))
    return unknownLayout(type);
  return aggregate->kind == DeclarationKind::Enum
             ? enumLayout(ofMembers(*aggregate))
             : appendFields({}, ofMembers(*aggregate));
}

MemoryLayout MemoryLayouts::computeObject(TypeId type) {
  const Aggregate *aggregate = specializer.rules.aggregateOf(type);
  if (!aggregate || aggregate->kind != DeclarationKind::Class)
    return unknownLayout(type);
  MemoryLayout start{
      .kind = LayoutKind::Record, .size = headerSize, .alignment = wordSize};
  if (TypeId superclass = specializer.superclassOf(type))
    start = objectOf(superclass);
  return start.is(LayoutKind::Unknown)
             ? start
             : appendFields(start, ofMembers(*aggregate));
}
