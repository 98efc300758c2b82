// Joins the parser and the printer behind the public interface.

#include "witness/Mangle/Demangler.h"

#include "Parser.h"

namespace witness {

Demangler::Demangler(SymbolForms forms)
    : parser(std::make_unique<mangle::Parser>()), forms(forms) {}
Demangler::Demangler(Demangler &&) noexcept = default;
Demangler &Demangler::operator=(Demangler &&) noexcept = default;
Demangler::~Demangler() = default;

const mangle::Node *Demangler::parse(llvm::StringRef symbol) {
  return parser->parseSymbol(symbol, forms);
}

bool Demangler::appendText(llvm::StringRef symbol, mangle::Wording wording,
                           llvm::SmallVectorImpl<char> &out) {
  const mangle::Node *root = parser->parseRelatedSymbol(symbol, forms);
  return root && mangle::appendText(*root, wording, out);
}

} // namespace witness
