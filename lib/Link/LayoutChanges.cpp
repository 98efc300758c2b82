// Without library evolution, clients compile in where each field is. With it
// they go through accessors, and only need those to stay.

#include "LayoutChanges.h"
#include "witness/IR/NominalType.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace witness;

namespace {
/// A property, or an enum's case with its payload.
struct Field {
  NameId name;
  TypeId type;
  /// `weak`, `unowned` or `indirect`, if one applies.
  StringRef storage;
  bool isExported;
};
using Fields = SmallVector<Field>;
} // namespace

static bool isInstanceProperty(const Declaration &member) {
  return member.kind == DeclarationKind::Variable && member.name &&
         !member.has(IsStatic);
}

static Fields fieldsOf(const Context &context, const DeclaredType &type) {
  // A synthesized tangent's fields are printed without the access that they
  // take from the properties of its parent.
  absl::flat_hash_set<NameId> inherited;
  if (type.isTangent && type.parent)
    for (const Declaration &member : type.parent->declaration->members)
      if (isInstanceProperty(member) && member.has(IsExported))
        inherited.insert(member.name);

  Fields fields;
  for (const Declaration &member : type.declaration->members) {
    if (isInstanceProperty(member) && member.has(IsStored)) {
      MemberText text(context, member);
      auto *storage = llvm::find_if(text.modifiers, [](StringRef modifier) {
        return modifier == "weak" || modifier.starts_with("unowned");
      });
      fields.push_back(
          {member.name, member.type,
           storage == text.modifiers.end() ? "" : *storage,
           member.has(IsExported) || inherited.contains(member.name)});
    } else if (member.kind == DeclarationKind::Case && member.type) {
      bool isBoxed =
          member.has(IsIndirect) || type.declaration->has(IsIndirect);
      for (TypeId element : context[member.type].children())
        if (context[element].is(TypeKind::Labeled))
          fields.push_back({context[element].name(), context[element][0],
                            isBoxed ? "indirect" : "", true});
    }
  }
  return fields;
}

//===----------------------------------------------------------------------===//
// Forms
//===----------------------------------------------------------------------===//

static TypeId findGenericParameter(Context &context, TypeId type,
                                   const DeclaredType *scope) {
  // Counted from the inside, which tells parameters apart just as well.
  for (unsigned level = 0; scope; scope = scope->parent, ++level) {
    TypeId list = scope->declaration->parameters;
    for (auto [index, parameter] :
         llvm::enumerate(list ? context[list].children() : ArrayRef<TypeId>()))
      if (parameter == type)
        return context.getNamed(
            context.getName(llvm::formatv("<{0}, {1}>", level, index).str()));
  }
  return {};
}

/// Whether a value holds values of these types, and not just a reference.
static bool holdsChildrenInline(const Context &context, TypeNode node) {
  if (node.is(TypeKind::Named))
    return !llvm::is_contained(
        {"Array", "ContiguousArray", "Dictionary", "Set"},
        context[node.name()]);
  return !node.is(TypeKind::Function) && !node.is(TypeKind::Metatype);
}

TypeId LayoutForms::reduce(TypeId type, const DeclaredType *scope,
                           bool isInline) {
  if (!type)
    return type;
  if (depth == limits::typeDepth) {
    wasCutShort = true;
    return type;
  }
  // A type that contains itself finds this placeholder.
  if (auto [known, isNew] =
          forms.try_emplace({type, scope, isInline}, context.getTuple({}));
      !isNew)
    return known->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);

  TypeNode node = context[type];
  TypeId form = findGenericParameter(context, type, scope);
  SmallVector<TypeId> parts;
  if (const DeclaredType *declared =
          form ? nullptr : release.resolve(type, scope)) {
    parts.push_back(reduceNominal(*declared, isInline));
    for (TypeId argument : genericArgumentsOf(context, type))
      parts.push_back(reduce(argument, scope, isInline));
    form = parts.size() == 1 ? parts.front() : context.getList(parts);
  } else if (!form) {
    for (TypeId child : node.children())
      parts.push_back(
          reduce(child, scope, isInline && holdsChildrenInline(context, node)));
    form =
        parts.empty() ? type : context.getType(node.kind, node.payload, parts);
  }
  return forms[{type, scope, isInline}] = form;
}

TypeId LayoutForms::reduceNominal(const DeclaredType &type, bool isInline) {
  using enum DeclarationKind;
  if (type.is(TypeAlias))
    return reduce(context.canonical(type.declaration->type), &type, isInline);
  // It is compared in its own right.
  if (type.isExported)
    return type.path;
  SmallVector<TypeId> parts;
  if (isInline && (type.is(Struct) || type.is(Enum)))
    for (const Field &field : fieldsOf(context, type))
      if (TypeId form = reduce(context.canonical(field.type), &type,
                               field.storage.empty()))
        parts.push_back(context.getType(TypeKind::Labeled,
                                        context.getName(field.storage), form));
  StringRef kind = isInline ? keywordOf(type) : "";
  return context.getNamed(context.getName("<" + kind.str() + ">"), parts);
}

//===----------------------------------------------------------------------===//
// Comparison
//===----------------------------------------------------------------------===//

static std::string describeField(const Context &context, const Field &field) {
  std::string text = (field.storage.empty() ? "" : field.storage.str() + " ") +
                     context[field.name].str();
  bool hasType = field.type && !(context[field.type].is(TypeKind::Tuple) &&
                                 context[field.type].children().empty());
  return hasType ? text + ": " + spellBriefly(context, field.type) : text;
}

static std::string describeFields(const Context &context,
                                  ArrayRef<Field> fields) {
  return "(" +
         llvm::join(llvm::map_range(fields,
                                    [&](const Field &field) {
                                      return describeField(context, field);
                                    }),
                    ", ") +
         ")";
}

/// Those of its extensions too, each with whether it is exported.
static SmallVector<std::pair<const Declaration *, bool>>
membersOf(const Context &context, const DeclaredType &type) {
  SmallVector<const Declaration *> containers = {type.declaration};
  llvm::append_range(containers, type.extensions);
  SmallVector<std::pair<const Declaration *, bool>> members;
  for (const Declaration *container : containers)
    for (const Declaration &member : container->members)
      members.emplace_back(&member, isExportedIn(context, container, member));
  return members;
}

/// The initializers with which clients make a tangent, such as a seed.
static SmallVector<std::string> initializersOf(const Context &context,
                                               const DeclaredType &type,
                                               ArrayRef<Field> fields) {
  // The memberwise one of a synthesized tangent has the access of its fields.
  bool isImplicitlyExported =
      !type.declaration->has(IsExported) &&
      llvm::all_of(fields, std::mem_fn(&Field::isExported));
  SmallVector<std::string> names;
  for (auto [member, isExported] : membersOf(context, type))
    if (MemberText text(context, *member);
        text.keyword == "init" && (isImplicitlyExported || isExported))
      names.push_back(text.fullName());
  return names;
}

namespace {
struct Side {
  Side(const DeclaredType &type, LayoutForms &forms)
      : type(type), forms(forms),
        fields(fieldsOf(forms.release.context, type)) {}

  TypeId formOf(const Field &field) { return forms.formOf(field.type, &type); }

  const DeclaredType &type;
  LayoutForms &forms;
  Fields fields;
};
} // namespace

/// Notes what clients of a resilient type can no longer call.
static void compareAccessors(Side &old, Side &now, TypeChange &change) {
  Context &context = old.forms.release.context;
  absl::flat_hash_map<NameId, TypeId> offered;
  for (const Field &field : now.fields)
    if (field.isExported)
      offered[field.name] = now.formOf(field);
  // A stored property may become a computed one.
  for (auto [member, isExported] : membersOf(context, now.type))
    if (isInstanceProperty(*member) && isExported)
      offered[member->name] = now.forms.formOf(member->type, &now.type);
  for (const Field &field : old.fields)
    if (auto found = offered.find(field.name);
        field.isExported &&
        (found == offered.end() || found->second != old.formOf(field)))
      change.note("layout", "clients lose " + describeField(context, field),
                  true);

  if (!old.type.isTangent)
    return;
  llvm::StringSet<> kept;
  for (const std::string &name : initializersOf(context, now.type, now.fields))
    kept.insert(name);
  for (const std::string &name : initializersOf(context, old.type, old.fields))
    if (!kept.contains(name))
      change.note("layout", "clients lose " + name, true);
}

/// The nearest first. SIL does not show which of another module's names is a
/// class.
static SmallVector<TypeId> superclassesOf(const Release &release,
                                          const DeclaredType &type) {
  SmallVector<TypeId> classes = release.ancestorsOf(type);
  llvm::erase_if(classes, [&](TypeId path) {
    const DeclaredType *ancestor = release.find(path);
    return !ancestor || !ancestor->is(DeclarationKind::Class);
  });
  return classes;
}

/// An object starts with the fields of its superclass. Library evolution lets
/// another class come between the two.
static void compareSuperclasses(const Side &old, const Side &now,
                                TypeChange &change) {
  const Release &release = old.forms.release;
  SmallVector<TypeId> was = superclassesOf(release, old.type),
                      is = superclassesOf(now.forms.release, now.type);
  auto nearest = [&](ArrayRef<TypeId> classes) {
    return classes.empty() ? "none" : spell(release.context, classes.front());
  };
  if (nearest(was) != nearest(is))
    change.note("layout",
                "the superclass was " + nearest(was) + ", and is " +
                    nearest(is),
                !release.isResilient(old.type) || was.empty() ||
                    !llvm::is_contained(is, was.front()));
}

void witness::compareLayouts(const DeclaredType &before, LayoutForms &oldForms,
                             const DeclaredType &after, LayoutForms &newForms,
                             TypeChange &change) {
  Context &context = oldForms.release.context;
  bool isResilient = oldForms.release.isResilient(before);
  if (oldForms.release.hasResilientTables() &&
      before.declaration->has(IsFrozen) != after.declaration->has(IsFrozen))
    change.note("layout",
                isResilient ? "it is now frozen" : "it is no longer frozen",
                true);

  Side old(before, oldForms), now(after, newForms);
  if (before.is(DeclarationKind::Class))
    compareSuperclasses(old, now, change);
  auto isSame = [&](const Field &was, const Field &is) {
    return was.storage == is.storage && old.formOf(was) == now.formOf(is) &&
           (!was.isExported || (is.isExported && was.name == is.name));
  };
  auto [was, is] = std::ranges::mismatch(old.fields, now.fields, isSame);
  if (was == old.fields.end() && is == now.fields.end())
    return;

  std::string from = describeFields(context, old.fields),
              to = describeFields(context, now.fields);
  if (from != to)
    change.note("layout",
                llvm::Twine(before.is(DeclarationKind::Enum)
                                ? "the cases"
                                : "the stored properties") +
                    " were " + from + ", and are " + to,
                !isResilient);
  else if (was != old.fields.end() && is != now.fields.end())
    change.note("layout",
                describeField(context, *was) +
                    (was->isExported && !is->isExported
                         ? " is no longer exported"
                         : " has another layout"),
                !isResilient);
  if (isResilient)
    compareAccessors(old, now, change);
}
