// Finds the derivative in a symbol, or in the text that Apple's linker prints
// in its place.

#include "Subject.h"
#include "witness/Link/Describe.h"
#include "witness/Link/Names.h"
#include "witness/Link/References.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Mangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using mangle::AutoDiffKind;
using mangle::Node;
using mangle::NodeKind;
using mangle::SymbolKey;
using mangle::Wording;
using Role = Subject::Role;

StringRef witness::withoutImportPrefix(StringRef name) {
  for (StringRef prefix : {"__declspec(dllimport) ", "__imp_"})
    name.consume_front(prefix);
  return name;
}

static absl::Status unrelated() {
  return absl::InvalidArgumentError(
      "not the symbol of a witness or derivative");
}

/// `words` are those that the demangler puts before a derivative, such as
/// `dispatch thunk of ` or `specialized `.
static Subject wrap(Subject subject, StringRef words) {
  if (words.empty())
    return subject;
  bool isEntry =
      words == "dispatch thunk of " || words == "method descriptor for ";
  subject.role = isEntry ? Role::Entry : Role::Helper;
  subject.words =
      words == "specialized " ? "a specialization of " : "the " + words.str();
  return subject;
}

static Subject linearMapSupport(StringRef original) {
  return {.role = Role::Helper,
          .words = "run-time support for a type that holds the linear maps of ",
          .function = original.str()};
}

//===----------------------------------------------------------------------===//
// Demangled text
//===----------------------------------------------------------------------===//

/// Takes `{0, 2}` off the front of `text`.
static bool takeIndices(StringRef &text, llvm::SmallBitVector &bits) {
  if (!text.consume_front("{"))
    return false;
  do {
    unsigned index = 0;
    if (text.consumeInteger(10, index) || index >= mangle::maxSymbolLength)
      return false;
    bits.resize(std::max<size_t>(bits.size(), index + 1));
    bits.set(index);
  } while (text.consume_front(", "));
  return text.consume_front("}");
}

/// text ::= words kind original (' with respect to parameters ' indices
///                               ' and results ' indices (' with '
///                               signature)?)?
static absl::StatusOr<Subject> readText(StringRef text) {
  if (size_t at = text.find("autodiff ");
      at != StringRef::npos && text.contains(" thunk for "))
    return Subject{.role = Role::Helper,
                   .words = "the " + text.substr(at).str(),
                   .isDemangled = true};

  if (StringRef original = originalOfLinearMapType(
          text.substr(text.find("_AD__")).split(' ').first);
      !original.empty())
    return linearMapSupport(original);

  static constexpr std::pair<StringRef, AutoDiffKind> kinds[] = {
      {"forward-mode differentiability witness for ",
       AutoDiffKind::ForwardWitness},
      {"reverse-mode differentiability witness for ",
       AutoDiffKind::ReverseWitness},
      {"normal differentiability witness for ", AutoDiffKind::NormalWitness},
      {"linear differentiability witness for ", AutoDiffKind::LinearWitness},
      {"vtable thunk for forward-mode derivative of ",
       AutoDiffKind::JVPVTableThunk},
      {"vtable thunk for reverse-mode derivative of ",
       AutoDiffKind::VJPVTableThunk},
      {"forward-mode derivative of ", AutoDiffKind::JVP},
      {"reverse-mode derivative of ", AutoDiffKind::VJP},
      {"differential of ", AutoDiffKind::Differential},
      {"pullback of ", AutoDiffKind::Pullback}};
  // The outermost counts, since the original may be a derivative too.
  const auto &[phrase, kind] =
      *llvm::min_element(kinds, [&](const auto &left, const auto &right) {
        return text.find(left.first) < text.find(right.first);
      });
  if (!text.contains(phrase))
    return unrelated();

  auto [words, rest] = text.split(phrase);
  auto [original, indices] = rest.rsplit(" with respect to parameters ");
  SymbolKey key{.original = original.str(), .kind = kind};
  if (!indices.empty() && !(takeIndices(indices, key.parameters) &&
                            indices.consume_front(" and results ") &&
                            takeIndices(indices, key.results)))
    return unrelated();
  return wrap({.key = std::move(key),
               .isDemangled = true,
               .hasSignature = indices.starts_with(" with <")},
              words);
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

static std::string textOf(const Node &node, Wording wording = Wording::Labels) {
  llvm::SmallString<128> text;
  mangle::appendText(node, wording, text);
  return std::string(text);
}

static Subject describeThunk(const Node &thunk) {
  Subject subject{.role = Role::Helper};
  if (thunk.kind == NodeKind::ReorderingThunk) {
    subject.words =
        "the thunk that reorders self in a " + textOf(*thunk.child(3));
    return subject;
  }
  const Node &masks = *thunk.child(3);
  subject.words = llvm::formatv(
      "the subset parameters thunk that narrows a {0} (wrt: {1}) to (wrt: {2})",
      textOf(*thunk.child(2)), describeMask(masks.child(0)->text),
      describeMask(masks.child(2)->text));
  if (thunk.child(0))
    subject.words += " for " + textOf(*thunk.child(0));
  return subject;
}

/// As in `AD__$s…TW_vjp_SU`, a table's entry for a differentiable requirement.
static absl::StatusOr<Subject> readRequirementThunk(StringRef symbol) {
  auto [head, mask] = symbol.rsplit('_');
  auto [function, kind] = head.rsplit('_');
  if (!function.consume_front("AD__") || (kind != "jvp" && kind != "vjp") ||
      mask.empty() || !mask.trim("SU").empty())
    return unrelated();
  return Subject{.role = Role::Helper,
                 .words = llvm::formatv("the {0} thunk (wrt: {1}) of ",
                                        kind.upper(), describeMask(mask)),
                 .function = function.str()};
}

static absl::StatusOr<Subject> readSymbol(StringRef symbol) {
  if (symbol.starts_with("AD__"))
    return readRequirementThunk(symbol);
  Demangler demangler(SymbolForms::Linker);
  const Node *root = demangler.parse(symbol);
  for (const Node *node = root; node; node = node->child(0)) {
    if (node->kind == NodeKind::SubsetThunk ||
        node->kind == NodeKind::ReorderingThunk)
      return describeThunk(*node);
    if (StringRef original = originalOfLinearMapType(
            node->isNominal() ? getBaseName(*node) : "");
        !original.empty())
      return linearMapSupport(original);
    if (!node->isAutoDiff())
      continue;

    // A symbol that is built on another starts with it.
    size_t prefix = symbol.find('$');
    absl::StatusOr<SymbolKey> key =
        Mangler().readKey(prefix == StringRef::npos
                              ? symbol.split('.').first
                              : symbol.take_front(prefix + 2 + node->number));
    // Its text still says all but the signature.
    if (!key.ok())
      return readText(textOf(*root, Wording::Modules));
    Subject subject{.role = node == root ? Role::Itself : Role::Helper,
                    .key = *std::move(key)};
    std::string whole = textOf(*root);
    return wrap(std::move(subject),
                StringRef(whole).split(textOf(*node)).first);
  }
  return unrelated();
}

absl::StatusOr<Subject> witness::readSubject(StringRef name) {
  return name.contains(' ') ? readText(name) : readSymbol(name);
}
