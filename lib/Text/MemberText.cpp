// Splits a member's text at the punctuation that is outside all brackets.

#include "witness/Text/MemberText.h"
#include "SwiftLiterals.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

static constexpr StringRef whitespace = " \t\n\v\f\r";

static bool isInWord(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c);
}

StringRef witness::takeUntil(StringRef &text, StringRef stops) {
  SmallVector<char, 8> open;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    char c = text[end], previous = end ? text[end - 1] : ' ';
    // A `<` that is never closed was an operator, as in `(x = a<b)`.
    if (StringRef(")]}").contains(c))
      while (!open.empty() && open.back() == '<')
        open.pop_back();
    if (open.empty() && stops.contains(c))
      break;
    StringRef rest = text.substr(end);
    if (previous != '#' && rest.ltrim('#').starts_with("\""))
      end += std::max<size_t>(stringLiteralLength(rest), 1) - 1;
    else if (StringRef("([{").contains(c) ||
             (c == '<' && (end == 0 || isInWord(previous))))
      open.push_back(c);
    else if (!open.empty() &&
             (StringRef(")]}").contains(c) ||
              (c == '>' && previous != '-' && open.back() == '<')))
      open.pop_back();
  }
  StringRef taken = text.take_front(end);
  text = text.substr(end);
  return taken;
}

void witness::forEachWord(StringRef text, function_ref<void(StringRef)> visit) {
  while (!(text = text.drop_until(isInWord)).empty()) {
    StringRef word = text.take_while(isInWord);
    visit(word);
    text = text.substr(word.size());
  }
}

SmallVector<StringRef> witness::takeAttributes(StringRef &text) {
  SmallVector<StringRef> attributes;
  while ((text = text.ltrim()).starts_with("@"))
    attributes.push_back(takeUntil(text, whitespace));
  return attributes;
}

static bool isOperatorName(StringRef name) {
  return !name.empty() && StringRef("/=-+!*%<>&|^~?.").contains(name.front());
}

/// member ::= modifier* keyword name? generics? ('(' parameters ')')? rest
MemberText::MemberText(const Context &context, const Declaration &member)
    : rest(context[member.text]) {
  if (member.kind != DeclarationKind::Other &&
      member.kind != DeclarationKind::Variable)
    return;
  while (!(rest = rest.ltrim()).empty()) {
    StringRef word = rest.take_while(llvm::isAlpha);
    if (llvm::is_contained({"func", "init", "subscript", "var", "let"}, word)) {
      keyword = name = word == "let" ? "var" : word;
      rest = rest.drop_front(word.size()).ltrim();
      break;
    }
    modifiers.push_back(takeUntil(rest, whitespace));
  }
  if (keyword == "func" || keyword == "var") {
    name = rest.take_front(
        rest.find_first_of(isOperatorName(rest) ? " (" : " (<:"));
    rest = rest.drop_front(name.size());
    name = name.trim('`');
  }
  if (keyword == "var")
    return;

  takeUntil(rest, "(");
  rest.consume_front("(");
  for (StringRef list = takeUntil(rest, ")"); !list.empty();
       list.consume_front(",")) {
    auto [names, type] = takeUntil(list, ",").split(':');
    auto [first, second] = names.trim().split(' ');
    bool isLabelled = first != "_" && !isOperatorName(name) &&
                      (keyword != "subscript" || !second.empty());
    parameters.push_back({isLabelled ? first.trim('`') : "",
                          (second.empty() ? first : second).trim('`'),
                          type.trim()});
  }
  rest.consume_front(")");
}

bool MemberText::isOperator() const { return isOperatorName(name); }

StringRef witness::findModifier(StringRef text, StringRef modifier) {
  while (!(text = text.ltrim()).empty())
    if (StringRef word = takeUntil(text, whitespace); word == modifier)
      return word;
  return "";
}

bool witness::isOperatorDeclaration(const Context &context,
                                    const Declaration &declaration) {
  return declaration.kind == DeclarationKind::Other &&
         MemberText(context, declaration).keyword.empty() &&
         (hasModifier(context, declaration, "operator") ||
          hasModifier(context, declaration, "precedencegroup"));
}

bool witness::isExportedIn(const Context &context, const Declaration *container,
                           const Declaration &member) {
  if (member.has(IsExported))
    return true;
  return container && container->kind == DeclarationKind::Extension &&
         container->has(IsExported) &&
         !hasModifier(context, member, "internal") &&
         !hasModifier(context, member, "fileprivate") &&
         !hasModifier(context, member, "private");
}

std::string witness::withLabels(StringRef name, ArrayRef<StringRef> labels) {
  std::string text = name.str() + '(';
  for (StringRef label : labels)
    text += (label.empty() ? "_" : label.str()) + ':';
  return text + ')';
}

std::string MemberText::fullName() const {
  if (keyword == "var")
    return name.str();
  SmallVector<StringRef> labels;
  for (const Parameter &parameter : parameters)
    labels.push_back(parameter.label);
  return withLabels(name, labels);
}

std::string MemberText::parameterTypes() const {
  std::string types;
  for (const Parameter &parameter : parameters)
    types += parameter.type.str() + ',';
  return types;
}

SmallVector<std::string> MemberText::parameterNames() const {
  SmallVector<std::string> names;
  for (const Parameter &parameter : parameters)
    names.push_back(parameter.name == "_" ? "" : parameter.name.str());
  names.push_back("self");
  return names;
}

SmallVector<std::string> MemberText::derivativeMasks() const {
  SmallVector<std::string> masks, names = parameterNames();
  for (StringRef attribute : modifiers) {
    if (!attribute.starts_with("@differentiable"))
      continue;
    // swiftc writes the list out even where the source left it to be inferred.
    StringRef list = attribute.split("wrt:").second.split(" where ").first;
    std::string &mask =
        masks.emplace_back(names.size(), list.empty() ? 'S' : 'U');
    for (StringRef element : llvm::split(list, ',')) {
      element = element.trim(" ()`");
      size_t index = 0;
      if (element.getAsInteger(10, index))
        index = llvm::find(names, element) - names.begin();
      if (index < mask.size())
        mask[index] = 'S';
    }
  }
  return masks;
}
