// Builders for the types in a key.

#include "witness/Mangle/SymbolKey.h"

namespace witness::mangle {

SymbolType SymbolType::getParameter(unsigned depth, unsigned index) {
  return {.kind = Kind::GenericParameter, .depth = depth, .index = index};
}

SymbolType SymbolType::getMember(SymbolType base, std::string name) {
  SymbolType member{.kind = Kind::Member, .name = std::move(name)};
  member.parent.push_back(std::move(base));
  return member;
}

SymbolType SymbolType::getMember(SymbolType base, std::string name,
                                 SymbolType protocol) {
  SymbolType member = getMember(std::move(base), std::move(name));
  member.protocol.push_back(std::move(protocol));
  return member;
}

SymbolType SymbolType::getTuple(std::vector<SymbolType> elements) {
  return {.kind = Kind::Tuple, .arguments = std::move(elements)};
}

SymbolType SymbolType::getNominal(Kind kind, std::string module,
                                  std::string name) {
  return getNominal(kind, std::move(module), std::move(name), {});
}

SymbolType SymbolType::getNominal(Kind kind, std::string module,
                                  std::string name,
                                  std::vector<SymbolType> arguments) {
  return {.kind = kind,
          .module = std::move(module),
          .name = std::move(name),
          .arguments = std::move(arguments)};
}

bool SymbolType::operator==(const SymbolType &other) const = default;

} // namespace witness::mangle
