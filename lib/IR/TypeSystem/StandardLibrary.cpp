// The tables of the standard library's types and protocols.

#include "witness/IR/TypeSystem/StandardLibrary.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;

static constexpr StandardType standardTypes[] = {
#define TYPE(name, module, kind, parameters, tangent, layout)                  \
  {name,                                                                       \
   module,                                                                     \
   DeclarationKind::kind,                                                      \
   parameters,                                                                 \
   TangentRule::tangent,                                                       \
   LayoutRule::layout},
#include "StandardTypes.def"
};

static constexpr StandardDeclaration standardDeclarations[] = {
#define DECLARATION(name, kind, ...) {name, DeclarationKind::kind, __VA_ARGS__},
#include "StandardDeclarations.def"
};

static constexpr StandardProtocol standardProtocols[] = {
#define PROTOCOL(...) {__VA_ARGS__},
#include "StandardProtocols.def"
};

template <typename Row>
static const Row *findByName(ArrayRef<Row> table, StringRef name) {
  const Row *found =
      llvm::find_if(table, [&](const Row &row) { return row.name == name; });
  return found == table.end() ? nullptr : found;
}

const StandardType *witness::findStandardType(StringRef name) {
  return findByName(ArrayRef(standardTypes), name);
}

const StandardProtocol *witness::findStandardProtocol(StringRef name) {
  return findByName(ArrayRef(standardProtocols), name);
}

const StandardDeclaration *witness::findStandardDeclaration(StringRef name) {
  const StandardDeclaration *found = llvm::partition_point(
      standardDeclarations,
      [&](const StandardDeclaration &row) { return row.name < name; });
  return found != std::end(standardDeclarations) && found->name == name
             ? found
             : nullptr;
}

StringRef witness::storageOf(StringRef name) {
  const StandardDeclaration *type =
      findStandardType(name) ? findStandardDeclaration(name) : nullptr;
  StringRef members = type ? type->members : "";
  return members.consume_front("_value: Builtin.") ? members : "";
}

StringRef witness::findStandardAlias(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Case("CBool", "Bool")
      .Case("CFloat", "Float")
      .Case("CDouble", "Double")
      .Case("CSignedChar", "Int8")
      .Case("CShort", "Int16")
      .Case("CInt", "Int32")
      .Case("CLongLong", "Int64")
      .Case("CUnsignedChar", "UInt8")
      .Case("CUnsignedShort", "UInt16")
      .Case("CUnsignedInt", "UInt32")
      .Case("CUnsignedLongLong", "UInt64")
      .Default("");
}

bool witness::isUnlistedToolchainType(StringRef name) {
  return name.starts_with("_Swift") ||
         llvm::is_contained({"UnownedSerialExecutor", "UnownedTaskExecutor",
                             "UnownedJob", "ExecutorJob", "UnsafeContinuation",
                             "TaskGroup", "ThrowingTaskGroup"},
                            name);
}

bool witness::isToolchainModule(StringRef name) {
  static constexpr StringRef modules[] = {"Builtin",
                                          "Swift",
                                          "SwiftShims",
                                          "_Concurrency",
                                          "_Differentiation",
                                          "Foundation",
                                          "FoundationEssentials",
                                          "Dispatch",
                                          "Synchronization",
                                          "Darwin",
                                          "Glibc",
                                          "Musl",
                                          "Android",
                                          "WASILibc",
                                          "ucrt",
                                          "CRT"};
  return llvm::is_contained(modules, name);
}

static TypeId takeType(Context &context, StringRef &text);

static void takeTypes(Context &context, StringRef &text, StringRef closer,
                      SmallVectorImpl<TypeId> &types) {
  while (!text.consume_front(closer)) {
    assert(!text.empty() && "the table's brackets are balanced");
    text.consume_front(", ");
    types.push_back(takeType(context, text));
  }
}

/// type ::= '(' types ')' | name ('<' types '>')? ('.' type)? | '_'
static TypeId takeType(Context &context, StringRef &text) {
  SmallVector<TypeId, 4> children;
  if (text.consume_front("(")) {
    takeTypes(context, text, ")", children);
    return context.getTuple(children);
  }
  do {
    StringRef word =
        text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    text = text.drop_front(word.size());
    TypeKind kind = children.empty() ? TypeKind::Named : TypeKind::Member;
    if (text.consume_front("<"))
      takeTypes(context, text, ">", children);
    TypeId type = context.getType(kind, context.getName(word), children);
    children = {word == "_" ? context.getModified(Modifier::Some, type) : type};
  } while (text.consume_front("."));
  return children[0];
}

ArrayRef<Declaration>
StandardDeclaration::readMembers(Context &context, unsigned wordBits) const {
  StringRef owner = name.split('.').first;
  SmallVector<Declaration> declared;
  for (StringRef member : llvm::split(members, "; ")) {
    if (member.empty())
      continue;
    auto [label, written] = member.split(": ");
    std::string text = written.str();
    if ((owner == "Int" || owner == "UInt") && written.consume_back("Int64"))
      text = written.str() + "Int" + llvm::utostr(wordBits);
    StringRef rest = text;
    NameId memberName = context.getName(label);
    TypeId type = takeType(context, rest);
    assert(rest.empty() && "the table has only plain types");
    if (kind == DeclarationKind::Enum)
      declared.push_back({.kind = DeclarationKind::Case,
                          .type = context.getList(context.getType(
                              TypeKind::Labeled, memberName, type))});
    else
      declared.push_back({.kind = DeclarationKind::Variable,
                          .flags = IsStored,
                          .name = memberName,
                          .type = type});
  }
  return context.copy<Declaration>(declared);
}
