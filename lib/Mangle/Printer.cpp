// Words a tree, in more or less detail. Most nodes carry a phrase to expand;
// declarations and a few types depend on what their parts are.

#include "Rules.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"

#include "llvm/ADT/STLExtras.h"

#include <charconv>

using llvm::StringRef;

namespace witness::mangle {
namespace {

using K = NodeKind;

class Printer {
public:
  Printer(Wording wording, llvm::SmallVectorImpl<char> &out)
      : wording(wording), out(out), start(out.size()) {}

  bool run(const Node &root);

private:
  void print(const Node *node);
  void printPhrase(StringRef phrase, const Node &node);
  void printModified(char modifier, const Node *operand);
  void printList(llvm::ArrayRef<const Node *> nodes, StringRef separator);
  void printNumber(uint32_t value);
  void printMask(StringRef mask);

  void printDeclaration(const Node &entity, const Node *bound = nullptr,
                        bool asStorage = false);
  const Node *printQualifier(const Node &context);
  void printName(const Node &entity);
  void printCallableType(const Node &entity, const Node *bound);

  void printParenthesized(const Node &type);
  void printBoundGeneric(const Node &type);
  void printFunctionType(const Node &type, const Node *labels);
  void printParameters(const Node &parameters, const Node *labels);
  void printSignature(const Node &signature);
  void printParameter(unsigned depth, unsigned index);

  void write(char c) { out.push_back(c); }
  void write(StringRef text) { out.append(text.begin(), text.end()); }

  bool saysTypes() const { return wording >= Wording::Types; }

  Wording wording;
  llvm::SmallVectorImpl<char> &out;
  size_t start;
  size_t visits = 0;
  bool failed = false;
  bool saidSpecialized = false;
};

} // namespace

static bool hasLocalName(const Node &entity) {
  return entity.child(1) && entity.child(1)->kind == K::LocalName;
}

/// The words for the accessor that `entity` is, if it is one.
static StringRef getAccessor(const Node &entity) {
  bool isStorage = entity.kind == K::Variable || entity.kind == K::Subscript;
  return isStorage && entity.child(4) ? entity.child(4)->text : "";
}

static bool isStandard(const Node &type, K kind, StringRef name) {
  return type.kind == kind && type.child(1)->kind == K::Identifier &&
         type.child(1)->text == name && type.child(0)->kind == K::Module &&
         type.child(0)->text == "Swift";
}

bool Printer::run(const Node &root) {
  print(&root);
  // A line break would let a name escape from the comment that it is put in.
  uint8_t smallest = ' ', hasDelete = 0;
  for (uint8_t c : llvm::ArrayRef(out).drop_front(start)) {
    smallest = std::min(smallest, c);
    hasDelete |= c == 0x7F;
  }
  if (!failed && smallest == ' ' && !hasDelete &&
      out.size() - start <= maxTextLength)
    return true;
  out.truncate(start);
  return false;
}

void Printer::print(const Node *node) {
  failed |= ++visits > maxWork || out.size() - start > maxTextLength;
  if (!node || failed)
    return;
  switch (node->kind) {
  case K::Module:
    return write(wording == Wording::Simplified ? "" : node->text);
  case K::Identifier:
  case K::ForeignName:
    return write(node->text);
  case K::List:
    return printList(node->children, "");
  case K::Number:
    return printNumber(node->number);
  case K::Mask:
    return printMask(node->text);
  case K::Signature:
    return printSignature(*node);
  case K::GenericParameter:
    return printParameter(node->getDepth(), node->getIndex());
  case K::BoundGeneric:
    return printBoundGeneric(*node);
  case K::FunctionType:
    return printFunctionType(*node, nullptr);
  case K::Tuple:
    write('(');
    printList(node->children, ", ");
    return write(')');
  case K::GenericType:
    return printPhrase(node->child(0)->traits & Labelled ? "%1%0" : "%1 %0",
                       *node);
  case K::Metatype:
    return printPhrase(node->child(0)->traits & ProtocolLike ? "%1%(0.Protocol"
                                                             : "%1%(0.Type",
                       *node);
  case K::Existential:
    return printPhrase(node->child(0)->children.empty() ? "Any" : "%&0", *node);
  case K::ObjectExistential:
    return printPhrase(node->child(0)->children.empty()
                           ? "Swift.AnyObject"
                           : "%&0 & Swift.AnyObject",
                       *node);
  case K::Class:
  case K::Enum:
  case K::Struct:
  case K::Protocol:
  case K::TypeAlias:
  case K::Function:
  case K::Variable:
  case K::Subscript:
  case K::Initializer:
  case K::Deinitializer:
    return printDeclaration(*node);
  case K::Thunk:
    // Only the forwarder of a closure without a name stands alone.
    failed |= !node->child(0) && !node->text.contains("%?0");
    return printPhrase(node->text, *node);
  case K::Specialization:
    failed |= !node->child(0);
    if (!std::exchange(saidSpecialized, true))
      write("specialized ");
    return print(node->child(0));
  default:
    return printPhrase(node->text, *node);
  }
}

void Printer::printPhrase(StringRef phrase, const Node &node) {
  const char *cursor = phrase.begin();
  auto takeOperand = [&] { return node.child(*cursor++ - '0'); };
  while (cursor != phrase.end()) {
    const char *mark = std::find(cursor, phrase.end(), '%');
    if (mark != cursor)
      write({cursor, size_t(mark - cursor)});
    if (mark == phrase.end())
      return;
    cursor = mark + 1;
    if (*cursor >= '0' && *cursor <= '9') {
      print(takeOperand());
      continue;
    }
    char modifier = *cursor++;
    if (modifier == '!') {
      failed = true;
      return;
    }
    if (modifier == ']' || modifier == '}')
      continue;
    if (modifier == '[' || modifier == '{') {
      if (wording < (modifier == '[' ? Wording::Types : Wording::Modules))
        cursor =
            std::find(cursor, phrase.end(), modifier == '[' ? ']' : '}') + 1;
      continue;
    }
    const Node *operand = takeOperand();
    if (modifier == '|') {
      const Node *alternative = takeOperand();
      print(operand ? operand : alternative);
    } else if (operand) {
      printModified(modifier, operand);
    } else if (modifier == '?') {
      return;
    }
  }
}

void Printer::printModified(char modifier, const Node *operand) {
  switch (modifier) {
  case ',':
    return printList(operand->children, ", ");
  case '&':
    return printList(operand->children, " & ");
  case '.':
    return printList(operand->children, ".");
  case '(':
    return printParenthesized(*operand);
  case '+':
    return printNumber(operand->number + 1);
  case '_':
    print(operand);
    return write(' ');
  case '~':
    failed |= operand->number > 1;
    return write(operand->number ? "~Swift.Escapable" : "~Swift.Copyable");
  case '-': {
    StringRef phrase = operand->text;
    if (operand->kind == K::OtherType && phrase.consume_front("Builtin."))
      return printPhrase(phrase, *operand);
    failed = true;
    return;
  }
  }
}

void Printer::printList(llvm::ArrayRef<const Node *> nodes,
                        StringRef separator) {
  for (size_t i = 0; i < nodes.size() && !failed; ++i) {
    if (i > 0)
      write(separator);
    print(nodes[i]);
  }
}

void Printer::printNumber(uint32_t value) {
  char digits[10];
  out.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
}

void Printer::printMask(StringRef mask) {
  write('{');
  StringRef separator;
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 'S')
      continue;
    write(std::exchange(separator, ", "));
    printNumber(i);
  }
  write('}');
}

//===----------------------------------------------------------------------===//
// Declarations
//===----------------------------------------------------------------------===//

/// Types qualify a name from the left, as in `Outer.Inner.f()`. Code around it
/// follows instead, as in `Inner.f() in g()`. `bound` has the generic arguments
/// of a function.
void Printer::printDeclaration(const Node &entity, const Node *bound,
                               bool asStorage) {
  bool isLocal = hasLocalName(entity);
  const Node *outer =
      isLocal ? entity.child(0) : printQualifier(*entity.child(0));

  StringRef accessor = asStorage ? "" : getAccessor(entity);
  if (isLocal && !accessor.empty()) {
    write(accessor);
    write(" of ");
  }
  printName(entity);
  // Labels tell subscripts apart. A single `_` would add nothing.
  if (wording == Wording::Labels && entity.kind == K::Subscript &&
      !accessor.empty() &&
      !llvm::ArrayRef(getArgumentLabels(entity)).equals(StringRef()))
    printCallableType(entity, bound);
  if (!isLocal && !accessor.empty()) {
    write('.');
    write(accessor);
  }

  if (entity.kind == K::Function || entity.kind == K::Initializer ||
      (entity.kind == K::Subscript && accessor.empty())) {
    if (isLocal)
      write(' ');
    printCallableType(entity, bound);
  } else if (saysTypes() && entity.kind == K::Subscript) {
    write(" : ");
    printCallableType(entity, bound);
  } else if (saysTypes() && entity.kind == K::Variable) {
    printPhrase(" : %3", entity);
  }

  if (!outer)
    return;
  write(" in ");
  if (!isLocal && wording == Wording::Simplified &&
      !getAccessor(*outer).empty())
    return printDeclaration(*outer, nullptr, /*asStorage=*/true);
  print(outer);
}

void Printer::printCallableType(const Node &entity, const Node *bound) {
  const Node *type = entity.child(3);
  const Node *signature =
      entity.kind == K::Function ? entity.child(4) : nullptr;
  if (type->kind == K::GenericType) {
    signature = type->child(1);
    type = type->child(0);
  }
  if (bound)
    printPhrase("<%,1>", *bound);
  else
    print(signature);
  failed |= type->kind != K::FunctionType;
  if (!failed)
    printFunctionType(*type, entity.child(2));
}

/// Prints what goes before a name in `context`. Returns what must follow it.
const Node *Printer::printQualifier(const Node &context) {
  if (context.kind == K::Module) {
    if (wording == Wording::Modules) {
      write(context.text);
      write('.');
    }
    return nullptr;
  }
  if (!context.isEntity() || context.kind == K::Static) {
    print(&context);
    write('.');
    return nullptr;
  }
  if (hasLocalName(context) ||
      (!context.isNominal() && context.kind != K::Deinitializer))
    return &context;
  const Node *outer = printQualifier(*context.child(0));
  printName(context);
  write('.');
  return outer;
}

void Printer::printName(const Node &entity) {
  // Only classes tell allocating and deallocating entry points from the rest.
  bool isInClass = entity.child(0)->kind == K::Class;
  if (entity.kind == K::Initializer) {
    if (isInClass)
      print(entity.child(4));
    // The compiler takes the type of `private init()` for its name.
    const Node &type = *entity.child(3);
    if (wording == Wording::Simplified && type.traits & FilePrivate &&
        entity.child(4)->number == 'c' && getArgumentLabels(entity).empty())
      printPhrase("%3.", entity);
  }
  if (entity.kind == K::Deinitializer && !isInClass &&
      entity.text.ends_with("deinit"))
    return write("deinit");
  printPhrase(entity.text, entity);
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

void Printer::printParenthesized(const Node &type) {
  bool isCompound = type.traits & Compound;
  if (type.kind == K::Existential)
    isCompound = type.child(0)->children.size() > 1;
  else if (type.kind == K::ObjectExistential)
    isCompound = !type.child(0)->children.empty();
  if (isCompound)
    write('(');
  print(&type);
  if (isCompound)
    write(')');
}

void Printer::printBoundGeneric(const Node &type) {
  const Node &declaration = *type.child(0), &arguments = *type.child(1);
  if (declaration.kind == K::Function)
    return printDeclaration(declaration, &type);
  if (declaration.kind == K::Protocol)
    return printPhrase("%1 as %0", type);
  failed |= !declaration.isNominal();

  // A type with retroactive conformances gets no sugar.
  size_t count = type.child(2) ? 0 : arguments.children.size();
  if (count == 1 && isStandard(declaration, K::Enum, "Optional"))
    return printPhrase("%(0?", arguments);
  if (count == 1 && isStandard(declaration, K::Struct, "Array"))
    return printPhrase("[%0]", arguments);
  if (count == 2 && isStandard(declaration, K::Struct, "Dictionary"))
    return printPhrase("[%0 : %1]", arguments);
  printPhrase("%0<%,1>", type);
}

void Printer::printFunctionType(const Node &type, const Node *labels) {
  llvm::ArrayRef<const Node *> annotations;
  if (type.child(2))
    annotations = type.child(2)->children;
  printPhrase(type.text, type);
  auto printAnnotations = [&](const auto &ordered, unsigned place) {
    for (const Node *annotation : ordered)
      if ((annotation->traits & (Effect | PrintedLast)) == place)
        print(annotation);
  };
  printAnnotations(llvm::reverse(annotations), 0);
  printAnnotations(llvm::reverse(annotations), PrintedLast);
  printParameters(*type.child(1), labels);
  if (!saysTypes())
    return;
  printAnnotations(annotations, Effect);
  write(" -> ");
  printAnnotations(annotations, Effect | PrintedLast);
  print(type.child(0));
}

void Printer::printParameters(const Node &parameters, const Node *labels) {
  if (parameters.kind != K::Tuple) {
    write('(');
    if (saysTypes())
      print(&parameters);
    return write(saysTypes() ? ")" : "_:)");
  }
  write('(');
  for (auto [i, parameter] : llvm::enumerate(parameters.children)) {
    if (saysTypes() && i > 0)
      write(", ");
    const Node *label = labels ? labels->child(i) : nullptr;
    if (!labels && !saysTypes() && parameter->kind == K::TupleElement)
      label = parameter->child(1);
    if (label || !saysTypes()) {
      write(label && label->kind == K::Identifier ? label->text : "_");
      write(saysTypes() ? ": " : ":");
    }
    if (saysTypes())
      print(parameter);
  }
  write(')');
}

void Printer::printSignature(const Node &signature) {
  constexpr unsigned maxPrintedCount = 128;
  auto markers = signature.child(0)->children.take_while([](const Node *node) {
    return node->kind == K::PackMarker || node->kind == K::ValueMarker;
  });
  visits += markers.size();
  write('<');
  for (auto [depth, count] : llvm::enumerate(signature.child(1)->children)) {
    if (depth > 0)
      write("><");
    for (unsigned index = 0; index < count->number; ++index) {
      visits += markers.size() + 1;
      failed |= visits > maxWork;
      if (failed)
        return;
      if (index > 0)
        write(", ");
      if (index == maxPrintedCount) {
        write("...");
        break;
      }
      // The compiler swaps depth and index when it looks for a marker, and its
      // comments are the ones to match.
      for (const Node *marker : markers) {
        const Node &marked = *marker->children.back();
        if (marked.getDepth() == index && marked.getIndex() == depth)
          write(marker->kind == K::PackMarker ? "each " : "let ");
      }
      printParameter(depth, index);
    }
  }
  auto requirements = signature.child(0)->children.drop_front(markers.size());
  if (saysTypes() && !requirements.empty()) {
    write(out.back() == '<' && wording == Wording::Types ? "where "
                                                         : " where ");
    printList(requirements, ", ");
  }
  write('>');
}

/// Letters give the index, least significant first, and a number the depth.
void Printer::printParameter(unsigned depth, unsigned index) {
  constexpr unsigned letterCount = 26;
  do
    write(char('A' + index % letterCount));
  while (index /= letterCount);
  if (depth > 0)
    printNumber(depth);
}

bool appendText(const Node &node, Wording wording,
                llvm::SmallVectorImpl<char> &out) {
  return Printer(wording, out).run(node);
}

} // namespace witness::mangle
