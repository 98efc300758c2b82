// SIL prints declarations as they were written, together with what the compiler
// made of them. Only the latter is kept, since all code is in the functions.

#include "Rewrites.h"
#include "witness/IR/TypePrinter.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
class DeclarationMender {
public:
  explicit DeclarationMender(ModuleDraft &draft);

  void mend(Declaration &declaration);

private:
  bool isExpanded(StringRef modifier) const;
  std::string withoutExpandedModifiers(StringRef text) const;
  std::string withPlainParameters(StringRef text) const;
  void mendAccessors(Declaration &declaration);
  void mendRawType(Declaration &declaration);

  Context &context;
  /// The capitalized attributes that are no wrapper, builder or macro.
  llvm::StringSet<> plainAttributes{"MainActor", "Sendable"};
};
} // namespace

DeclarationMender::DeclarationMender(ModuleDraft &draft)
    : context(draft.context) {
  draft.editDeclarations([&](Declaration &declaration, auto) {
    if (declaration.name && hasModifier(context, declaration, "@globalActor"))
      plainAttributes.insert(context[declaration.name]);
    return true;
  });
}

/// Whether what it asks for is printed too, so that it would be made twice.
bool DeclarationMender::isExpanded(StringRef modifier) const {
  if (!modifier.consume_front("@"))
    return modifier == "lazy";
  StringRef name = modifier.take_front(modifier.find_first_of("(<"));
  return name == "_projectedValueProperty" || name == "storageRestrictions" ||
         (!name.empty() && llvm::isUpper(name.front()) &&
          !plainAttributes.contains(name.substr(name.rfind('.') + 1)));
}

std::string DeclarationMender::withoutExpandedModifiers(StringRef text) const {
  std::string kept;
  while (!text.empty()) {
    StringRef before = text, word = takeUntil(text, " \n");
    if (llvm::is_contained({"var", "let", "func", "case"}, word) ||
        (!word.starts_with("@") && word.contains(':')))
      return kept + before.str();
    text = text.ltrim(" \n");
    if (!isExpanded(word))
      kept += before.drop_back(text.size());
  }
  return kept;
}

/// A default argument has its own function, and its text may not even compile.
std::string DeclarationMender::withPlainParameters(StringRef text) const {
  std::string kept;
  while (true) {
    kept += takeUntil(text, "(");
    if (!text.consume_front("("))
      return kept;
    kept += '(';
    for (StringRef list = takeUntil(text, ")"); !list.empty();) {
      StringRef parameter = takeUntil(list, ",");
      StringRef plain = takeUntil(parameter, "=").trim();
      for (StringRef attribute : takeAttributes(plain))
        if (!isExpanded(attribute))
          kept += attribute.str() + ' ';
      kept += plain;
      if (list.consume_front(","))
        kept += ", ";
    }
  }
}

/// Without bodies, swiftc reads only `get` and `set`. It derives the others.
void DeclarationMender::mendAccessors(Declaration &declaration) {
  StringRef accessors = accessorsOf(MemberText(context, declaration).rest);
  struct Accessor {
    std::string prefix;
    bool isPresent = false, isWritten = false;
  } getter, setter;
  std::string prefix, effects;
  bool isPlain = true;
  for (StringRef rest = accessors.drop_front(!accessors.empty()).trim("} \n");
       !rest.empty(); rest = rest.ltrim()) {
    StringRef word = takeUntil(rest, " \n");
    bool isWritten = word == "get" || word == "set";
    bool reads = llvm::is_contained(
        {"get", "_read", "read", "unsafeAddress", "borrow"}, word);
    if (reads || llvm::is_contained({"set", "_modify", "modify", "mutate",
                                     "unsafeMutableAddress"},
                                    word)) {
      if (Accessor &accessor = reads ? getter : setter; !accessor.isWritten)
        accessor = {prefix, true, isWritten};
    } else if (word == "async" || word.starts_with("throws")) {
      effects += " " + word.str();
      continue;
    } else if (word.starts_with("@") || word.ends_with("mutating") ||
               word.ends_with("consuming") || word == "borrowing") {
      prefix += word.str() + ' ';
      continue;
    } else if (!word.starts_with("init") && word != "willSet" &&
               word != "didSet") {
      // It has bodies.
      return;
    }
    isPlain &= isWritten;
    prefix.clear();
  }
  if (!isPlain)
    replaceText(context, declaration, accessors,
                "{ " + getter.prefix + "get" + effects +
                    (setter.isPresent ? " " + setter.prefix + "set" : "") +
                    " }");
}

/// Raw values are not printed, and only numbers and strings have defaults.
void DeclarationMender::mendRawType(Declaration &declaration) {
  if (!declaration.inherited || !context[declaration.inherited].numChildren)
    return;
  SmallVector<TypeId> inherited(context[declaration.inherited].children());
  std::string raw = spell(context, inherited.front());
  if (raw == "String" || !storageOf(raw).empty() ||
      llvm::none_of(declaration.members, [&](const Declaration &member) {
        return member.kind == DeclarationKind::TypeAlias && member.name &&
               context[member.name] == "RawValue" &&
               member.type == inherited.front();
      }))
    return;
  StringRef text = context[declaration.text];
  takeUntil(text, ":");
  if (!text.consume_front(": ") || !text.starts_with(raw))
    return;
  replaceText(context, declaration, text.take_front(raw.size()),
              "RawRepresentable");
  inherited.front() = context.getNamed(context.getName("RawRepresentable"));
  declaration.inherited = context.getList(inherited);
}

void DeclarationMender::mend(Declaration &declaration) {
  using enum DeclarationKind;
  if (declaration.kind == Import)
    return;
  StringRef text = context[declaration.text];
  // Precedence groups are not printed.
  if (isOperatorDeclaration(context, declaration)) {
    if (hasModifier(context, declaration, "operator"))
      declaration.text = context.getName(text.split(" : ").first);
    return;
  }

  declaration.text = context.getName(withoutExpandedModifiers(text));
  MemberText member(context, declaration);
  if (declaration.kind == Case || !member.parameters.empty()) {
    // Past the attributes, and the name, which may be an operator.
    text = context[declaration.text];
    takeAttributes(text);
    if (member.keyword == "func")
      text = StringRef(member.name.end(), text.end() - member.name.end());
    text = text.drop_back(declaration.kind == Case ? 0 : member.rest.size());
    if (text.contains('=') || text.contains('@'))
      replaceText(context, declaration, text, withPlainParameters(text));
  }
  if (member.isStorage())
    mendAccessors(declaration);
  if (declaration.kind == Enum)
    mendRawType(declaration);
}

/// `@_hasStorage` is refused in an enum, even on a static property. Its storage
/// is a `sil_global`, so it may as well be declared as computed.
static void makeComputed(Context &context, Declaration &property) {
  if (!replaceModifier(context, property, "@_hasStorage"))
    return;
  replaceModifier(context, property, "@_hasInitialValue");
  replaceModifier(context, property, "nonisolated(unsafe)");
  replaceModifier(context, property, "let", "var");
  property.flags &= ~IsStored;
}

void witness::mendDeclarations(ModuleDraft &draft) {
  DeclarationMender mender(draft);
  draft.editDeclarations(
      [&](Declaration &declaration, ModuleDraft::Containers containers) {
        // A `sil_global` needs no declaration, and is refused if one of its
        // name has a function type or belongs to another global.
        if (containers.empty() &&
            hasModifier(draft.context, declaration, "@_hasStorage"))
          return false;
        mender.mend(declaration);
        if (declaration.has(IsStatic) && !containers.empty() &&
            (containers.back()->kind == DeclarationKind::Enum ||
             containers.back()->kind == DeclarationKind::Extension))
          makeComputed(draft.context, declaration);
        return true;
      });
}
