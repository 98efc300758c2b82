// `Double...` is printed as `[Double]`, which satisfies other requirements and
// has another symbol. The symbols of the functions show which it was.

#include "Rewrites.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;
using mangle::NodeKind;

/// A letter for each parameter: `V` if it is variadic, `A` for another array,
/// and otherwise `-`.
static std::string classifyParameters(ArrayRef<std::string> types) {
  std::string kinds;
  for (StringRef type : types) {
    bool isArray = type.starts_with("[");
    if (StringRef inside = type.drop_front(isArray); isArray) {
      takeUntil(inside, ":]");
      isArray = inside == "]";
    }
    kinds += type.ends_with("...") ? 'V' : isArray ? 'A' : '-';
  }
  return kinds;
}

static SmallVector<std::string> parameterTypesOf(const mangle::Node &entity) {
  const mangle::Node *type = entity.child(3);
  if (type && type->kind == NodeKind::GenericType)
    type = type->child(0);
  if (!type || type->kind != NodeKind::FunctionType || !type->child(1))
    return {};
  const mangle::Node *list = type->child(1);
  SmallVector<std::string> types;
  for (const mangle::Node *parameter :
       list->kind == NodeKind::Tuple ? list->children : ArrayRef(list)) {
    llvm::SmallString<64> text;
    mangle::appendText(*parameter, mangle::Wording::Types, text);
    types.emplace_back(text);
  }
  return types;
}

void witness::restoreVariadics(ModuleDraft &draft) {
  Context &context = draft.context;
  // For each qualified name, its overloads in the order of their functions.
  llvm::StringMap<SmallVector<std::string, 1>> overloads;
  llvm::StringSet<> seen;
  Demangler demangler;
  for (const Function &function : draft.all<Function>()) {
    const mangle::Node *symbol = demangler.parse(context[function.name]);
    const mangle::Node *entity = symbol ? getEntity(*symbol) : nullptr;
    if (!entity || entity->kind == NodeKind::Variable)
      continue;
    SmallVector<std::string> types = parameterTypesOf(*entity);
    std::string name = qualifiedNameOf(*entity);
    if (!types.empty() && seen.insert(name + llvm::join(types, ",")).second)
      overloads[name].push_back(classifyParameters(types));
  }

  draft.editDeclarations([&](Declaration &declaration,
                             ModuleDraft::Containers containers) {
    MemberText member(context, declaration);
    SmallVector<std::string> types;
    for (const MemberText::Parameter &parameter : member.parameters)
      types.push_back(parameter.type.str());
    std::string written = classifyParameters(types);
    SmallVectorImpl<std::string> &known =
        overloads[qualifiedNameOf(context, declaration, containers)];
    auto *match = llvm::find_if(known, [&](StringRef kinds) {
      return llvm::equal(kinds, written, [](char actual, char printed) {
        return actual == printed || (actual == 'V' && printed == 'A');
      });
    });
    if (match == known.end())
      return true;
    // Backwards, so that an edit moves no parameter that is yet to come.
    StringRef text = context[declaration.text];
    for (size_t n = written.size(); n-- > 0;)
      if (StringRef type = member.parameters[n].type; written[n] != (*match)[n])
        replaceText(context, declaration,
                    context[declaration.text].substr(
                        type.begin() - text.begin(), type.size()),
                    "(" + type.drop_front().drop_back().str() + ")...");
    known.erase(match);
    return true;
  });
}
