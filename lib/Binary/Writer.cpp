// Stores a module. Names and types are numbered as they are first met, so the
// bytes do not depend on what else the context holds.

#include "FileImage.h"
#include "witness/Binary/Binary.h"
#include "witness/IR/ItemRuns.h"
#include "witness/Support/Limits.h"
#include "witness/Support/TextBuffer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/raw_ostream.h"

#include <numeric>

using namespace witness;

namespace {

/// Numbers of variable length.
struct List {
  LLVM_ATTRIBUTE_ALWAYS_INLINE void add(uint32_t number) {
    for (; number >= 0x80; number >>= 7)
      bytes.put(char(number | 0x80));
    bytes.put(char(number));
  }

  TextBuffer bytes;
};

class Writer {
public:
  explicit Writer(const Module &module)
      : module(module), context(module.context) {
    lists.add(0); // The empty list.
  }

  absl::Status encode();
  /// It no longer reads the module or its context.
  void write(raw_ostream &os) const { image->write(os); }

private:
  void add(const Declaration &declaration);
  void add(const Global &global) { globals.push_back(encode(global, {})); }
  void add(const Function &function);
  void add(const Witness &witness);
  void add(const Table &table);

  stored::Symbol encode(const Symbol &symbol, ArrayRef<NameId> effects);
  stored::FunctionRef encode(const FunctionRef &reference);
  void addBody(const Body &body);
  void addPhrase(Phrase phrase);
  void addOperands(const PhraseView &phrase);
  void addLocalName(LocalName name);
  uint32_t finishContents();

  // Each gives the stored reference, and stores the thing on first sight.
  uint32_t refer(NameId name) {
    uint32_t reference = nameReferences.lookup(name);
    if (!reference && name)
      nameReferences.set(name, reference = addName(context[name]));
    return reference;
  }
  uint32_t refer(TypeId type) {
    uint32_t reference = typeReferences.lookup(type);
    return reference || !type ? reference : addType(type);
  }
  uint32_t refer(StringRef text);
  uint32_t refer(IndexSubsetId subset);
  uint32_t refer(const Instruction &instruction);
  uint32_t addName(StringRef spelling);
  uint32_t addType(TypeId type);

  void reserve();
  size_t estimateSize() const;
  void build(uint32_t moduleName);

  const Module &module;
  const Context &context;
  SideTable<NameId, uint32_t> nameReferences;
  /// For the texts of shapes that are no name of the context.
  llvm::StringMap<uint32_t> textReferences;
  SideTable<TypeId, uint32_t> typeReferences;
  SideTable<IndexSubsetId, uint32_t> subsetReferences;
  absl::flat_hash_map<uint64_t, uint32_t> formReferences;
  /// The latest symbol that later names may extend.
  StringRef prefix;
  uint32_t prefixReference = 0;
  /// The lists of the item that is being stored.
  List contents;

  std::vector<stored::Name> names;
  std::vector<stored::Type> types;
  std::vector<stored::Form> forms;
  std::vector<stored::Declaration> declarations;
  std::vector<stored::Symbol> globals, functions;
  std::vector<stored::Witness> witnesses;
  std::vector<stored::Table> tables;
  std::vector<stored::WitnessIndexEntry> witnessIndex;
  std::vector<stored::FunctionIndexEntry> functionIndex;
  std::vector<stored::TypeKind> typeKinds;
  std::vector<stored::ItemKind> items;
  std::vector<uint32_t> subsets;
  TextBuffer nameBytes;
  List lists;
  std::optional<FileImage> image;
};

} // namespace

/// Moves `contents` to the shared lists, and gives its offset there.
uint32_t Writer::finishContents() {
  uint32_t offset = lists.bytes.size();
  lists.bytes.put(contents.bytes.text());
  contents.bytes.truncate(0);
  return offset;
}

uint32_t Writer::addName(StringRef spelling) {
  bool extendsPrefix = prefixReference && spelling.starts_with(prefix);
  StringRef own = spelling.drop_front(extendsPrefix ? prefix.size() : 0);
  nameBytes.put(own);
  names.emplace_back(nameBytes.size(), extendsPrefix ? prefixReference : 0);
  if (!extendsPrefix && spelling.starts_with("$") && spelling.size() > 8 &&
      spelling.size() <= stored::maxPrefixSize) {
    prefix = spelling;
    prefixReference = names.size();
  }
  return names.size();
}

uint32_t Writer::refer(StringRef text) {
  if (NameId name = context.findName(text))
    return refer(name);
  auto [entry, isNew] = textReferences.try_emplace(text);
  return isNew ? entry->second = addName(text) : entry->second;
}

uint32_t Writer::addType(TypeId type) {
  TypeNode node = context[type];
  for (TypeId child : node.children())
    refer(child);
  uint32_t payload = hasName(node.kind) ? refer(node.name()) : node.payload;
  types.emplace_back(payload, node.numChildren ? lists.bytes.size() : 0);
  if (node.numChildren)
    lists.add(node.numChildren);
  for (TypeId child : node.children())
    lists.add(typeReferences.lookup(child));
  typeKinds.push_back(stored::TypeKind(node.kind));
  typeReferences.set(type, types.size());
  return types.size();
}

uint32_t Writer::refer(IndexSubsetId subset) {
  if (uint32_t reference = subsetReferences.lookup(subset))
    return reference;
  subsets.push_back(lists.bytes.size());
  lists.add(context[subset].size());
  for (uint32_t index : context[subset])
    lists.add(index);
  subsetReferences.set(subset, subsets.size());
  return subsets.size();
}

uint32_t Writer::refer(const Instruction &instruction) {
  uint64_t key = uint64_t(instruction.shape.index) << 32 |
                 uint32_t(instruction.opcode) << 16 | instruction.numResults;
  auto [entry, isNew] = formReferences.try_emplace(key, forms.size());
  if (isNew) {
    StringRef mnemonic = infoOf(instruction.opcode).mnemonic,
              shape = context[instruction.shape].text;
    if (instruction.opcode == Opcode::Unknown)
      std::tie(mnemonic, shape) = splitMnemonic(shape);
    uint32_t mnemonicReference = refer(mnemonic);
    forms.emplace_back(mnemonicReference, refer(shape), instruction.numResults);
  }
  return entry->second;
}

void Writer::addOperands(const PhraseView &phrase) {
  for (auto [kind, operand] : llvm::zip(phrase.shape.kinds, phrase.operands)) {
    if (kind == OperandKind::Value)
      contents.add(operand + 1); // `undef` wraps around to 0.
    else if (holdsType(kind))
      contents.add(refer(TypeId(operand)));
    else
      contents.add(holdsName(kind) ? refer(NameId(operand)) : operand);
  }
}

void Writer::addPhrase(Phrase phrase) {
  PhraseView view = context.view(phrase);
  contents.add(view.shape.text.empty() ? 0 : refer(view.shape.text));
  addOperands(view);
}

void Writer::addLocalName(LocalName name) {
  contents.add(!name             ? 0
               : name.isNumber() ? name.number() * 2 + 1
                                 : refer(name.name()) * 2);
}

void Writer::addBody(const Body &body) {
  contents.add(body.blocks.size());
  contents.add(body.values.size());
  for (const Block &block : body.blocks) {
    addLocalName(block.label);
    contents.add(block.numArguments);
    for (const Value &argument : body.argumentsOf(block)) {
      addLocalName(argument.name);
      contents.add(refer(argument.type));
      contents.add(refer(argument.attributes));
    }
    contents.add(block.numInstructions);
    for (const Instruction &instruction : body.instructionsOf(block)) {
      contents.add(refer(instruction));
      for (const Value &result :
           body.values.slice(instruction.firstResult, instruction.numResults))
        addLocalName(result.name);
      addOperands(context.view(body, instruction));
    }
  }
}

stored::Symbol Writer::encode(const Symbol &symbol, ArrayRef<NameId> effects) {
  stored::FunctionRef reference = encode(FunctionRef{symbol.name, symbol.type});
  addPhrase(symbol.attributes);
  contents.add(effects.size());
  for (NameId line : effects)
    contents.add(refer(line));
  if (symbol.body)
    addBody(*symbol.body);
  else
    contents.add(0);
  return {reference.name(), reference.type(), finishContents(),
          stored::Linkage(symbol.linkage)};
}

// References are taken in separate statements, or in braces, because the order
// of a call's arguments is up to the compiler.

stored::FunctionRef Writer::encode(const FunctionRef &reference) {
  return {refer(reference.name), refer(reference.type)};
}

void Writer::add(const Function &function) {
  functionIndex.emplace_back(stored::hashOf(context[function.name]),
                             functions.size());
  functions.push_back(encode(function, function.effects));
}

void Writer::add(const Witness &witness) {
  using Flags = stored::WitnessFlags;
  const Configuration &configuration = witness.configuration;
  Flags flags =
      (witness.isDefinition ? Flags::IsDefinition : Flags::NONE) |
      (witness.isSerialized ? Flags::IsSerialized : Flags::NONE) |
      (witness.isDefault ? Flags::IsDefault : Flags::NONE) |
      (witness.uses2019Spelling ? Flags::Uses2019Spelling : Flags::NONE);
  witnessIndex.emplace_back(stored::hashOf(context[witness.original.name]),
                            stored::hashOf(context, configuration),
                            witnesses.size());
  witnesses.push_back(
      {encode(witness.original), encode(witness.jvp), encode(witness.vjp),
       refer(configuration.parameters), refer(configuration.results),
       refer(configuration.signature), refer(witness.whereClause),
       stored::DifferentiabilityKind(configuration.kind),
       stored::Linkage(witness.linkage), flags});
}

void Writer::add(const Table &table) {
  addPhrase(table.header);
  contents.add(table.entries.size());
  for (const Table::Entry &entry : table.entries)
    addPhrase(entry.phrase);
  tables.emplace_back(finishContents(), stored::TableKind(table.kind),
                      table.isDefinition);
}

void Writer::add(const Declaration &declaration) {
  declarations.push_back(
      {refer(declaration.text), refer(declaration.name),
       refer(declaration.type), refer(declaration.parameters),
       refer(declaration.inherited), refer(declaration.requirements),
       uint32_t(declaration.members.size()),
       stored::DeclarationKind(declaration.kind),
       stored::DeclarationFlags(declaration.flags)});
  for (const Declaration &member : declaration.members)
    add(member);
}

size_t Writer::estimateSize() const {
  auto total = [](const auto &...vectors) {
    return ((vectors.size() * sizeof(vectors[0]) + 16) + ...);
  };
  return 256 + total(names, types, forms, declarations, globals, functions,
                     witnesses, tables, witnessIndex, functionIndex, typeKinds,
                     items, subsets, nameBytes.text(), lists.bytes.text());
}

/// Each key starts with a hash, so buckets leave little to compare. With a
/// plain sort, storing 10,000 witnesses takes 4% longer.
template <typename Entry>
static void sortByHash(std::vector<Entry> &entries, auto keyOf) {
  auto bucketOf = [&](const Entry &entry) {
    return uint64_t(std::get<0>(keyOf(entry))) * entries.size() >> 32;
  };
  std::vector<uint32_t> starts(entries.size() + 1);
  for (const Entry &entry : entries)
    ++starts[bucketOf(entry)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Entry> sorted(entries.size());
  for (const Entry &entry : entries)
    sorted[--starts[bucketOf(entry)]] = entry;
  for (auto [begin, end] : llvm::zip(starts, llvm::drop_begin(starts)))
    if (end - begin > 1)
      llvm::sort(
          sorted.begin() + begin, sorted.begin() + end,
          [&](const Entry &a, const Entry &b) { return keyOf(a) < keyOf(b); });
  entries = std::move(sorted);
}

void Writer::build(uint32_t moduleName) {
  sortByHash(witnessIndex, [](const stored::WitnessIndexEntry &entry) {
    return std::tuple(entry.original_hash(), entry.configuration_hash(),
                      entry.witness());
  });
  sortByHash(functionIndex, [](const stored::FunctionIndexEntry &entry) {
    return std::tuple(entry.name_hash(), entry.function());
  });
  flatbuffers::FlatBufferBuilder &builder = image->builder;
  auto bytes = [&](const TextBuffer &buffer) {
    return image->addVector(llvm::arrayRefFromStringRef(buffer.text()));
  };
  auto structs = [&](const auto &records) {
    return image->addVector(ArrayRef(records));
  };
  // The braces fix the order in which the vectors are laid out.
  std::tuple vectors{structs(names),
                     bytes(nameBytes),
                     structs(types),
                     builder.CreateVector(typeKinds),
                     builder.CreateVector(subsets),
                     structs(forms),
                     bytes(lists.bytes),
                     builder.CreateVector(items),
                     structs(declarations),
                     structs(globals),
                     structs(functions),
                     structs(witnesses),
                     structs(tables),
                     structs(witnessIndex),
                     structs(functionIndex)};
  builder.Finish(std::apply(
      [&](auto... offsets) {
        return stored::CreateModule(builder, stored::Stage(module.stage),
                                    moduleName, offsets...);
      },
      vectors));
}

/// Generous guesses: room that is not used costs nothing, but growth copies.
void Writer::reserve() {
  size_t numItems = module.items().size(), numInstructions = 0;
  for (Item item : module.items())
    numInstructions += module.numInstructions(item);
  items.reserve(numItems);
  functions.reserve(module.functions().size());
  functionIndex.reserve(module.functions().size());
  witnesses.reserve(module.witnesses().size());
  witnessIndex.reserve(module.witnesses().size());
  names.reserve(2 * numItems);
  nameBytes.reserve(64 * numItems);
  types.reserve(4 * numItems);
  lists.bytes.reserve(32 * numItems + 16 * numInstructions);
}

absl::Status Writer::encode() {
  reserve();
  uint32_t moduleName = refer(module.name);
  for (const Item &item : module.items()) {
    prefetchAfter(module, item);
    items.push_back(stored::ItemKind(item.kind));
    module.visit(item, [&](const auto &entity) { add(entity); });
  }

  // FlatBuffers only asserts its limit.
  size_t estimate = estimateSize();
  if (estimate + estimate / 256 > limits::fileSize)
    return absl::ResourceExhaustedError(
        "the module exceeds the binary format's limit of 2 GiB");
  image.emplace(estimate);
  build(moduleName);
  return absl::OkStatus();
}

absl::StatusOr<EncodedModule> witness::encodeBinary(const Module &module) {
  auto writer = std::make_unique<Writer>(module);
  if (absl::Status status = writer->encode(); !status.ok())
    return status;
  return [writer = std::move(writer)](raw_ostream &os) { writer->write(os); };
}

absl::Status witness::writeBinary(const Module &module, raw_ostream &os) {
  absl::StatusOr<EncodedModule> encoded = encodeBinary(module);
  if (encoded.ok())
    (*encoded)(os);
  return encoded.status();
}
