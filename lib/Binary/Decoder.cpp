// Turns the records of a stored module into IR. A file with valid checksums may
// still be crafted, so nothing that the IR takes for granted goes unchecked.

#include "Decoder.h"
#include "witness/Support/Limits.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Memory.h"

using namespace witness;

std::shared_ptr<uint32_t[]> Decoder::mapZeros(size_t count) {
  using llvm::sys::Memory;
  std::error_code error;
  auto block = std::make_shared<llvm::sys::OwningMemoryBlock>(
      Memory::allocateMappedMemory(count * sizeof(uint32_t), nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, error));
  if (error)
    llvm::report_bad_alloc_error("no memory to read a stored module");
  return {block, static_cast<uint32_t *>(block->base())};
}

Decoder::Decoder(Context &context, stored::CheckedFile &file)
    : context(context), file(file), root(file.root()),
      location(context.sources.addBinary(file.name())),
      names(root.names()->size()), types(root.types()->size()),
      subsets(root.index_subsets()->size()), shapes(root.names()->size()),
      builder(context) {}

Decoder::Decoder(Context &context, stored::CheckedFile &file,
                 const Decoder &sibling)
    : context(context), file(file), root(file.root()),
      location(sibling.location), names(sibling.names), types(sibling.types),
      subsets(sibling.subsets), shapes(sibling.shapes), builder(context) {}

StringRef Decoder::spellName(uint32_t index, SmallVectorImpl<char> &storage) {
  stored::Name record = file.record(root.names(), index);
  StringRef own = file.nameBytes(
      index ? file.record(root.names(), index - 1).end() : 0, record.end());
  if (!record.prefix())
    return own;
  if (!file.require(!file.record(root.names(), record.prefix() - 1).prefix(),
                    "a prefix has a prefix"))
    return "";
  StringRef prefix = context[readName(record.prefix())];
  if (!file.require(prefix.size() <= stored::maxPrefixSize,
                    "a prefix is too long"))
    return "";
  storage.assign(prefix.begin(), prefix.end());
  storage.append(own.begin(), own.end());
  return {storage.data(), storage.size()};
}

LLVM_ATTRIBUTE_NOINLINE NameId Decoder::decodeName(uint32_t index) {
  llvm::SmallString<256> storage;
  return context.getName(spellName(index, storage));
}

TypeId Decoder::decodeNode(uint32_t index, unsigned depth) {
  stored::Type record = file.record(root.types(), index);
  auto kind = readEnum<TypeKind>(file.record(root.type_kinds(), index));
  SmallVector<TypeId, 6> children;
  if (file.require(depth < limits::typeDepth, "a type is nested too deeply") &&
      record.children()) {
    Cursor cursor(file, record.children());
    children.resize_for_overwrite(cursor.nextCount());
    for (TypeId &child : children)
      child.index = cursor.next();
  }
  // The cursor has paid for its bytes before the next one opens.
  for (TypeId &child : children) {
    file.require(child.index <= index, "a type contains itself");
    child = child.index && !file.failed() ? readNode(child.index, depth + 1)
                                          : TypeId();
  }

  uint32_t payload = record.payload();
  if (hasName(kind))
    payload = readName(payload).index;
  else if (kind != TypeKind::Parameter)
    file.require(
        payload <=
            (kind == TypeKind::Function ? IsAsync | Throws | Rethrows : 0),
        "a type is malformed");
  if (file.failed() || !file.require(isWellFormed(context, kind, children),
                                     "a type is malformed"))
    return context.getTuple({});
  TypeId type = context.getType(kind, payload, children);
  return file.require(!context[type].exceedsLimits(), "a type is too large")
             ? type
             : context.getTuple({});
}

TypeId Decoder::readNodeOfKind(uint32_t reference, TypeKind kind) {
  TypeId type = readNode(reference);
  return file.require(context[type].is(kind), "a type is misplaced") ? type
                                                                     : TypeId();
}

IndexSubsetId Decoder::readSubset(uint32_t reference) {
  if (IndexSubsetId known = subsets.lookup(reference - 1))
    return known;
  Cursor cursor(file, file.record(root.index_subsets(), reference - 1));
  SmallVector<uint32_t> indices(cursor.nextCount());
  for (uint32_t &index : indices)
    index = cursor.next();
  return subsets.remember(reference - 1, context.getIndexSubset(indices));
}

Decoder::Form Decoder::decodeForm(uint32_t index) {
  stored::Form record = file.record(root.forms(), index);
  NameId mnemonic = readName(record.mnemonic());
  StringRef shape = context[readName(record.shape())];
  Opcode opcode = names::toOpcode(mnemonic);
  bool isValid = record.result_count() <= limits::instructionResults &&
                 infoOf(opcode).allowsResults(record.result_count()) &&
                 matchesSyntax(opcode, shape);
  if (file.failed() || !file.require(isValid, "an instruction is malformed"))
    return {Opcode::Unknown, 0, ShapeId(0)};

  if (index >= forms.size())
    forms.resize(index + 1);
  ShapeId id = opcode == Opcode::Unknown
                   ? context.getShape(joinMnemonic(context[mnemonic], shape))
                   : context.getShape(shape);
  return forms[index] = {opcode, uint16_t(record.result_count()), id,
                         context[id].kinds};
}

LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t Decoder::readOperand(Cursor &cursor,
                                                           OperandKind kind,
                                                           Locals locals) {
  uint32_t operand = cursor.next();
  switch (kind) {
  case OperandKind::Value:
    file.require(locals.isInBody && operand <= locals.numValues,
                 "a value is out of range");
    return operand - 1;
  case OperandKind::Block:
    file.require(operand < locals.numBlocks, "a block is out of range");
    return operand;
  case OperandKind::Number:
    return operand;
  case OperandKind::Substitutions:
  case OperandKind::Requirements:
    return readNodeOfKind(operand, TypeKind::List).index;
  case OperandKind::Signature:
    return readNodeOfKind(operand, TypeKind::Signature).index;
  case OperandKind::Annotation:
  case OperandKind::Type:
  case OperandKind::FormalType:
    return readType(operand).index;
  default:
    return readName(operand).index;
  }
}

Phrase Decoder::readPhrase(Cursor &cursor) {
  uint32_t text = cursor.next();
  if (!text)
    return {};
  ShapeId shape = shapes.lookup(text - 1);
  if (!shape)
    shape =
        shapes.remember(text - 1, context.getShape(context[readName(text)]));
  SmallVector<uint32_t> operands;
  for (OperandKind kind : context[shape].kinds)
    operands.push_back(readOperand(cursor, kind, {}));
  return {shape, context.copy<uint32_t>(operands).data()};
}

LLVM_ATTRIBUTE_ALWAYS_INLINE LocalName Decoder::readLocalName(Cursor &cursor) {
  uint32_t encoded = cursor.next();
  if (encoded % 2 == 0)
    return encoded ? LocalName::named(readName(encoded / 2)) : LocalName();
  file.require(encoded / 2 <= LocalName::maxNumber, "a name is out of range");
  return LocalName::numbered(encoded / 2);
}

const Body *Decoder::readBody(Cursor &cursor) {
  Locals locals{.numBlocks = cursor.nextCount(), .isInBody = true};
  if (!locals.numBlocks)
    return nullptr;
  locals.numValues = cursor.nextCount();
  auto readValueName = [&] {
    LocalName name = readLocalName(cursor);
    file.require(bool(name), "a value has no name");
    return name;
  };

  while (builder.numBlocks() < locals.numBlocks && !file.failed()) {
    builder.addBlock(readLocalName(cursor), location);
    for (uint32_t count = cursor.nextCount(); count && !file.failed(); --count)
      builder.addArgument({readValueName(), readType(cursor.next()),
                           readOptionalName(cursor.next())});
    for (uint32_t count = cursor.nextCount(); count && !file.failed();
         --count) {
      Form form = readForm(cursor.next());
      builder.addInstruction(form.opcode, form.shape, form.numResults,
                             location);
      for (unsigned result = 0; result < form.numResults; ++result)
        builder.addResult(readValueName());
      uint32_t *operand = builder.addOperands(form.kinds.size());
      for (OperandKind kind : form.kinds)
        *operand++ = readOperand(cursor, kind, locals);
    }
  }
  file.require(builder.numValues() == locals.numValues, "a value is missing");
  return builder.finish();
}

void Decoder::readHeader(const stored::Symbol &record, Symbol &symbol) {
  uint32_t index = record.name() - 1;
  llvm::SmallString<256> storage;
  symbol.name = names.lookup(index);
  Context::HashedName name;
  if (!symbol.name)
    name = context.hashName(spellName(index, storage));
  symbol.type = readType(record.type());
  if (!symbol.name)
    symbol.name = names.remember(index, context.getName(name));
  symbol.linkage = readEnum<Linkage>(record.linkage());
  symbol.location = location;
}

/// Returns the effects.
ArrayRef<NameId> Decoder::readContents(const stored::Symbol &record,
                                       Symbol &symbol) {
  Cursor cursor(file, record.contents());
  symbol.attributes = readPhrase(cursor);
  SmallVector<NameId> effects(cursor.nextCount());
  for (NameId &line : effects)
    line = readName(cursor.next());
  symbol.body = readBody(cursor);
  return context.copy<NameId>(effects);
}

Function Decoder::readFunction(uint32_t index) {
  Function function = readFunctionHeader(index);
  function.effects =
      readContents(file.record(root.functions(), index), function);
  return function;
}

Function Decoder::readFunctionHeader(uint32_t index) {
  Function function;
  readHeader(file.record(root.functions(), index), function);
  return function;
}

Global Decoder::readGlobal(uint32_t index) {
  Global global;
  stored::Symbol record = file.record(root.globals(), index);
  readHeader(record, global);
  file.require(readContents(record, global).empty(), "a global has effects");
  return global;
}

FunctionRef Decoder::readFunctionRef(const stored::FunctionRef &record) {
  return {readName(record.name()), readType(record.type()), location};
}

Witness Decoder::readWitness(uint32_t index) {
  using Flags = stored::WitnessFlags;
  stored::Witness record = file.record(root.witnesses(), index);
  auto has = [&](Flags flag) { return (record.flags() & flag) != Flags::NONE; };
  return {.original = readFunctionRef(record.original()),
          .configuration = {readEnum<DifferentiabilityKind>(record.kind()),
                            readSubset(record.parameters()),
                            readSubset(record.results()),
                            record.signature()
                                ? readNodeOfKind(record.signature(),
                                                 TypeKind::Signature)
                                : TypeId()},
          .jvp = record.jvp().name() ? readFunctionRef(record.jvp())
                                     : FunctionRef(),
          .vjp = record.vjp().name() ? readFunctionRef(record.vjp())
                                     : FunctionRef(),
          .linkage = readEnum<Linkage>(record.linkage()),
          .isDefinition = has(Flags::IsDefinition),
          .isSerialized = has(Flags::IsSerialized),
          .isDefault = has(Flags::IsDefault),
          .uses2019Spelling = has(Flags::Uses2019Spelling),
          .whereClause = readOptionalList(record.where_clause()),
          .location = location};
}

Table Decoder::readTable(uint32_t index) {
  stored::Table record = file.record(root.tables(), index);
  Cursor cursor(file, record.contents());
  Table table{readEnum<TableKind>(record.kind()), record.is_definition(),
              location, readPhrase(cursor)};
  SmallVector<Table::Entry> entries;
  for (uint32_t count = cursor.nextCount(); count && !file.failed(); --count)
    entries.push_back({readPhrase(cursor), location});
  table.entries = context.copy<Table::Entry>(entries);
  return table;
}

Declaration Decoder::readDeclaration(uint32_t &index, unsigned depth) {
  stored::Declaration record = file.record(root.declarations(), index++);
  Declaration declaration{.kind = readEnum<DeclarationKind>(record.kind()),
                          .flags = uint8_t(record.flags()),
                          .text = readName(record.text()),
                          .name = readOptionalName(record.name()),
                          .parameters = readOptionalList(record.parameters()),
                          .inherited = readOptionalList(record.inherited()),
                          .requirements =
                              readOptionalList(record.requirements()),
                          .location = location};
  if (record.type())
    declaration.type = declaration.kind == DeclarationKind::Case
                           ? readOptionalList(record.type())
                           : readType(record.type());

  file.require(depth <= limits::declarationDepth,
               "a declaration is nested too deeply");
  SmallVector<Declaration, 0> members;
  while (members.size() < record.member_count() && !file.failed())
    members.push_back(readDeclaration(index, depth + 1));
  declaration.members = context.copy<Declaration>(members);
  return declaration;
}
