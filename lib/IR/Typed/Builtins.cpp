// Reads the names of builtins, and the notation of Builtins.def.

#include "witness/IR/Typed/Builtins.h"
#include "witness/IR/NominalType.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static constexpr uint8_t countWords(std::string_view text) {
  return text.empty() ? 0 : 1 + std::ranges::count(text, ' ');
}

static constexpr BuiltinInfo builtinTable[] = {
#define BUILTIN(Id, name, form, suffixes, operands, results)                   \
  {name, BuiltinForm::form, suffixes, operands, results, countWords(operands)},
#include "witness/IR/Typed/Builtins.def"
};

const BuiltinInfo &witness::infoOf(Builtin builtin) {
  return builtinTable[size_t(builtin)];
}

static SmallVector<StringRef, 6> wordsOf(StringRef text) {
  SmallVector<StringRef, 6> words;
  llvm::SplitString(text, words, " ");
  return words;
}

std::optional<BuiltinType> BuiltinType::parse(StringRef name) {
  BuiltinType type{Kind::Integer};
  if (name.consume_front("Vec") && (name.consumeInteger(10, type.lanes) ||
                                    !type.lanes || !name.consume_front("x")))
    return std::nullopt;
  if (name == "Word" || name == "IntLiteral")
    return type;
  if (name == "RawPointer" || name == "NativeObject" ||
      name == "BridgeObject") {
    type.kind = name == "RawPointer" ? Kind::RawPointer : Kind::Reference;
    return type;
  }
  if (name.consume_front("FPIEEE") || name.consume_front("FPPPC"))
    type.kind = Kind::Float;
  else if (!name.consume_front("Int"))
    return std::nullopt;
  if (name.getAsInteger(10, type.bits) || !type.bits ||
      (type.kind == Kind::Float &&
       !llvm::is_contained({16U, 32U, 64U, 80U, 128U}, type.bits)))
    return std::nullopt;
  return type;
}

static bool isOfClass(BuiltinType type, char letter) {
  using enum BuiltinType::Kind;
  switch (letter) {
  case 'I':
    return type.kind == Integer;
  case 'F':
    return type.kind == Float;
  case 'P':
    return type.kind == Integer || type.kind == RawPointer;
  case 'V':
    return type.lanes;
  default:
    return true;
  }
}

static bool haveRelation(BuiltinType a, BuiltinType b, StringRef relation) {
  if (!a.bits || !b.bits)
    return true;
  if (relation == "=")
    return uint64_t(a.bits) * std::max(a.lanes, 1U) ==
           uint64_t(b.bits) * std::max(b.lanes, 1U);
  return a.lanes == b.lanes && relation.contains(a.bits < b.bits   ? '<'
                                                 : a.bits > b.bits ? '>'
                                                                   : '=');
}

static bool fitsSuffixes(ArrayRef<StringRef> types, StringRef suffixes) {
  SmallVector<StringRef, 6> classes = wordsOf(suffixes.ltrim('~'));
  StringRef relation = suffixes.find_first_of("<=>") == StringRef::npos
                           ? StringRef()
                           : classes.pop_back_val();
  auto parsed = llvm::to_vector<3>(llvm::map_range(
      types, [](StringRef type) { return *BuiltinType::parse(type); }));
  return std::ranges::equal(parsed, classes,
                            [](BuiltinType type, StringRef letter) {
                              return isOfClass(type, letter[0]);
                            }) &&
         (relation.empty() || haveRelation(parsed[0], parsed[1], relation));
}

static const BuiltinInfo *findRow(StringRef name) {
  const BuiltinInfo *found = llvm::find_if(
      builtinTable, [&](const BuiltinInfo &row) { return row.name == name; });
  return found == std::end(builtinTable) ? nullptr : found;
}

/// Such as `seqcst_weak`, after `cmpxchg`.
static bool isAtomicOrdering(StringRef words) {
  return llvm::all_of(llvm::split(words, '_'), [](StringRef word) {
    return llvm::is_contained(
        {"unordered", "monotonic", "acquire",  "release",      "acqrel",
         "seqcst",    "weak",      "volatile", "singlethread", "xchg",
         "add",       "sub",       "and",      "nand",         "or",
         "xor",       "max",       "min",      "umax",         "umin"},
        word);
  });
}

absl::StatusOr<BuiltinName> BuiltinName::parse(StringRef name) {
  SmallVector<StringRef, 3> types;
  StringRef base = name;
  for (; BuiltinType::parse(base.rsplit('_').second);
       base = base.rsplit('_').first)
    types.push_back(base.rsplit('_').second);
  std::ranges::reverse(types);

  const BuiltinInfo *row = findRow(base);
  if (auto [first, rest] = base.split('_'); !row && (row = findRow(first))) {
    // The table has all intrinsics on one float, which are of one word. LLVM
    // has thousands of others, and adds more.
    bool isFloatIntrinsic = first == "int" && !rest.contains('_') &&
                            types.size() == 1 && fitsSuffixes(types, "F");
    if (row->suffixes == "..." && !isFloatIntrinsic)
      return BuiltinName{Builtin(row - builtinTable)};
    if (!row->suffixes.starts_with("~") || !isAtomicOrdering(rest))
      row = nullptr;
  }
  if (!row || row->suffixes == "...")
    return absl::NotFoundError("there is no such builtin");
  if (!fitsSuffixes(types, row->suffixes))
    return absl::InvalidArgumentError("'" + row->name.str() +
                                      "' is not defined for these types");
  return BuiltinName{Builtin(row - builtinTable), types};
}

static TypeId typeOfWord(Context &context, StringRef word,
                         ArrayRef<StringRef> suffixes) {
  if (word == "_")
    return {};
  if (word.size() == 1)
    return builtinType(context, suffixes[word[0] - 'A']);
  if (word != "Mask" && word != "Element")
    return builtinType(context, word);
  size_t start = suffixes[0].starts_with("Vec") ? suffixes[0].find('x') + 1 : 0;
  return builtinType(context, word == "Mask"
                                  ? suffixes[0].take_front(start).str() + "Int1"
                                  : suffixes[0].drop_front(start).str());
}

BuiltinSignature BuiltinSignature::of(Context &context,
                                      const BuiltinName &name) {
  const BuiltinInfo &info = infoOf(name.builtin);
  BuiltinSignature signature{name};
  signature.isVariadic = info.operands == "...";
  for (StringRef word : wordsOf(signature.isVariadic ? "" : info.operands)) {
    bool isConsumed = word.consume_front("!");
    signature.numRequired += !word.consume_back("?");
    signature.parameters.push_back(
        {typeOfWord(context, word, name.types), isConsumed});
  }

  signature.isResultOwned = info.results.starts_with("!");
  SmallVector<TypeId, 2> results;
  for (StringRef word : wordsOf(info.results.ltrim('!')))
    results.push_back(typeOfWord(context, word, name.types));
  signature.result =
      results.size() == 1 ? results[0] : context.getTuple(results);
  return signature;
}
