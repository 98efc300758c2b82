// Spells types as the compiler does.

#include "witness/IR/TypePrinter.h"
#include "llvm/ADT/Twine.h"

using namespace witness;

namespace {
class TypePrinter {
public:
  TypePrinter(const Context &context, TextBuffer &out, Repeats *repeats,
              size_t enough = SIZE_MAX)
      : context(context), out(out), repeats(repeats), enough(enough) {}

  LLVM_ATTRIBUTE_ALWAYS_INLINE void print(TypeId type) {
    if (!repeats || !repeats->tryRepeat(type.index, out))
      printAfresh(type);
  }

private:
  /// A type that a suffix follows, in parentheses if it needs them.
  struct Base {
    TypeId type;
  };

  template <size_t Size>
  void put(const char (&literal)[Size]) {
    out.put(literal);
  }
  void put(uint32_t number) { out.put(number); }
  void put(NameId name) { out.putPadded(context[name]); }
  void put(TypeId type) { print(type); }
  void put(ArrayRef<TypeId> types) { join(types, ", "); }
  void put(Base base);
  template <typename... Parts>
  void write(const Parts &...parts) {
    (put(parts), ...);
  }

  template <size_t Size>
  void join(ArrayRef<TypeId> types, const char (&separator)[Size]) {
    for (const TypeId &type : types) {
      if (out.size() > enough)
        return;
      if (&type != types.begin())
        put(separator);
      print(type);
    }
  }
  void printAfresh(TypeId type);
  void printNode(TypeNode node);
  void printArguments(ArrayRef<TypeId> arguments) {
    if (!arguments.empty())
      write("<", arguments, ">");
  }
  void printFunction(TypeNode node);
  void printBox(TypeNode node);

  const Context &context;
  TextBuffer &out;
  Repeats *repeats;
  /// Past this size, the rest is left out.
  size_t enough;
};
} // namespace

void TypePrinter::put(Base base) {
  using enum TypeKind;
  if (llvm::is_contained(
          {Modified, Function, Generic, Substituted, Composition, Opened},
          context[base.type].kind))
    write("(", base.type, ")");
  else
    print(base.type);
}

void TypePrinter::printFunction(TypeNode node) {
  write("(", node.children().drop_front(2), ")");
  if (node.payload & IsAsync)
    put(" async");
  if (node.payload & Throws)
    put(" throws");
  if (node.payload & Rethrows)
    put(" rethrows");
  if (node[1])
    write("(", node[1], ")");
  write(" -> ", node[0]);
}

void TypePrinter::printBox(TypeNode node) {
  if (node[0])
    write(node[0], " ");
  write("{ ", node[1], " }");
  if (node[2])
    write(" <", node[2], ">");
}

void TypePrinter::printAfresh(TypeId type) {
  size_t start = out.size();
  if (start > enough)
    return;
  printNode(context[type]);
  if (repeats)
    repeats->remember(type.index, start, out);
}

void TypePrinter::printNode(TypeNode node) {
  switch (node.kind) {
  case TypeKind::Named:
  case TypeKind::Integer:
    put(node.name());
    return printArguments(node.children());
  case TypeKind::Member:
  case TypeKind::Metatype:
    write(Base{node[0]}, ".", node.name());
    return printArguments(node.children().drop_front());
  case TypeKind::Parameter:
    return write("τ_", node.parameter().depth, "_", node.parameter().index);
  case TypeKind::Tuple:
    return write("(", node.children(), ")");
  case TypeKind::Labeled:
    return write(node.name(), ": ", node[0]);
  case TypeKind::Function:
    return printFunction(node);
  case TypeKind::Generic:
    return write(node[0], " ", node[1]);
  case TypeKind::Substituted:
    return write("@substituted ", node[0], " ", node[1], " for <", node[2],
                 ">");
  case TypeKind::Modified:
    return write(node.name(), " ", node[0]);
  case TypeKind::Address:
    return write("*", node[0]);
  case TypeKind::Composition:
    return join(node.children(), " & ");
  case TypeKind::Inverse:
    return write("~", node[0]);
  case TypeKind::Opened:
    write("@opened(", node.name());
    if (node[0])
      write(", ", node[0]);
    return write(") ", node[1]);
  case TypeKind::Box:
    return printBox(node);
  case TypeKind::Pack:
    return write("Pack{", node.children(), "}");
  case TypeKind::Optional:
    return write(Base{node[0]}, "?");
  case TypeKind::Unwrapped:
    return write(Base{node[0]}, "!");
  case TypeKind::Variadic:
    return write(node[0], "...");
  case TypeKind::Array:
    return write("[", node[0], "]");
  case TypeKind::Dictionary:
    return write("[", node[0], " : ", node[1], "]");
  case TypeKind::InlineArray:
    return write("[", node[0], " of ", node[1], "]");
  case TypeKind::List:
    return put(node.children());
  case TypeKind::Signature:
    return join(node.children(), "");
  case TypeKind::Clause:
    write("<", node[0]);
    if (context[node[1]].numChildren)
      write(" where ", node[1]);
    return put(">");
  case TypeKind::Conformance:
    return write(node[0], " : ", node[1]);
  case TypeKind::SameType:
    return write(node[0], " == ", node[1]);
  }
}

void witness::appendType(const Context &context, TypeId type, TextBuffer &out,
                         Repeats *repeats) {
  TypePrinter(context, out, repeats).print(type);
}

std::string witness::spell(const Context &context, TypeId type) {
  TextBuffer out;
  appendType(context, type, out);
  return out.text().str();
}

std::string witness::spellBriefly(const Context &context, TypeId type) {
  TextBuffer out;
  TypePrinter(context, out, nullptr, limits::messageLength).print(type);
  if (out.size() <= limits::messageLength)
    return out.text().str();
  // It is cut where a character starts.
  size_t size = limits::messageLength;
  while (size > 0 && (out.text()[size] & 0xC0) == 0x80)
    --size;
  return (out.text().take_front(size) + "...").str();
}
