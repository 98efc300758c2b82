// Converts between keys and symbols. The original's text is reused as it is, so
// only the signature is ever mangled afresh.

#include "witness/Mangle/Mangler.h"

#include "AutoDiffKinds.h"
#include "Describer.h"
#include "Parser.h"
#include "SignatureWriter.h"
#include "witness/Mangle/Queries.h"

#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace witness {

using namespace mangle;

Mangler::Mangler() : parser(std::make_unique<Parser>()) {}
Mangler::Mangler(Mangler &&) noexcept = default;
Mangler &Mangler::operator=(Mangler &&) noexcept = default;
Mangler::~Mangler() = default;

/// swiftc moves thunks and specializations from the end of the original to its
/// front. That renumbers the back-references if one has operands of its own.
static absl::Status checkOriginal(const Node &original) {
  const Node *node = &original;
  for (; node && node->isVariant(); node = node->child(0))
    if (node->kind == NodeKind::Specialization &&
        (node->child(1)->kind != NodeKind::List ||
         !node->child(1)->children.empty()))
      return absl::UnimplementedError(
          "the original is specialized for types, constants or closures");
  if (!node || node->isNominal() || !(node->isEntity() || node->isGlobal()))
    return absl::InvalidArgumentError("the original is not a function");
  return absl::OkStatus();
}

/// Appends the text of `original` with its variants first.
static void appendRotated(const Node &original, StringRef body,
                          std::string &out) {
  const Node *node = &original;
  for (; node->isVariant(); node = node->child(0))
    out += body.slice(node->child(0)->number, node->number);
  out += body.take_front(node->number);
}

/// The reverse of `appendRotated`, for an original within a longer symbol.
static std::string getUnrotated(const Node &original, StringRef body) {
  std::string variants;
  size_t start = 0;
  const Node *node = &original;
  for (; node->isVariant() && node->number < node->child(0)->number;
       node = node->child(0)) {
    variants.insert(0, body.slice(start, node->number));
    start = node->number;
  }
  return body.slice(start, node->number).str() + variants;
}

static void appendMask(const llvm::SmallBitVector &bits, char terminator,
                       std::string &out) {
  for (size_t i = 0; i < bits.size(); ++i)
    out += bits[i] ? 'S' : 'U';
  out += terminator;
}

absl::StatusOr<std::string> Mangler::mangle(const SymbolKey &key) {
  if (key.original.empty())
    return absl::InvalidArgumentError("the original has no name");
  if (key.parameters.empty() || key.results.empty())
    return absl::InvalidArgumentError("a mask has no positions");

  std::string symbol;
  llvm::ArrayRef<const Node *> substitutions;
  llvm::ArrayRef<StringRef> words;
  if (StringRef body = key.original; consumePrefix(body)) {
    const Node *original =
        parser->parseSymbol(key.original, SymbolForms::Prefixed);
    if (!original || original->number != body.size())
      return absl::InvalidArgumentError("the original cannot be demangled");
    if (absl::Status status = checkOriginal(*original); !status.ok())
      return status;
    if (!isWitness(key.kind))
      symbol = StringRef(key.original).drop_back(body.size());
    appendRotated(*original, body, symbol);
    if (key.signature) {
      substitutions = parser->getSubstitutions();
      words = parser->getWords();
    }
  } else {
    symbol = key.original;
  }

  if (key.signature)
    if (absl::Status status =
            appendSignature(*key.signature, substitutions, words, symbol);
        !status.ok())
      return status;
  for (const AutoDiffSpelling &spelling : autoDiffSpellings)
    if (spelling.kind == key.kind)
      symbol += spelling.text;
  appendMask(key.parameters, 'p', symbol);
  appendMask(key.results, 'r', symbol);
  return symbol;
}

absl::StatusOr<std::string> Mangler::mangleType(const SymbolType &type) {
  std::string symbol = "$s";
  if (absl::Status status = appendType(type, symbol); !status.ok())
    return status;
  return symbol;
}

absl::StatusOr<SymbolKey> Mangler::readKey(StringRef symbol) {
  const Node *root = parser->parseSymbol(symbol, SymbolForms::Linker);
  std::optional<AutoDiffParts> parts =
      root ? getAutoDiffParts(*root) : std::nullopt;
  if (!parts)
    return absl::InvalidArgumentError(
        "not the symbol of a witness or derivative");
  if (absl::Status status = checkOriginal(*parts->original); !status.ok())
    return status;

  SymbolKey key{.kind = parts->kind,
                .parameters = std::move(parts->parameters),
                .results = std::move(parts->results)};
  if (parts->original->kind == NodeKind::ForeignName) {
    key.original = parts->original->text;
  } else {
    StringRef body = symbol;
    key.original = consumePrefix(body)
                       ? symbol.drop_back(body.size()).ltrim('_')
                       : StringRef("$s");
    key.original += getUnrotated(*parts->original, parser->getBody());
  }
  if (parts->signature && !Describer().describeSignature(
                              *parts->signature, key.signature.emplace()))
    return absl::UnimplementedError(
        "the generic signature has a type that a key cannot describe");
  return key;
}

} // namespace witness
