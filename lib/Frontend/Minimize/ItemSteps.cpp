// Steps that remove items, and parts of items other than instructions.

#include "Steps.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Link/Dependencies.h"
#include "witness/Link/Reduce.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;
using llvm::BitVector;

namespace {
/// Edges between the positions of items.
struct ItemGraph {
  using Edges = std::vector<SmallVector<uint32_t, 2>>;

  explicit ItemGraph(const Module &module);

  static void mark(const Edges &edges, uint32_t start, BitVector &marked);

  /// What an item names, and for a declaration its extensions and tables too.
  Edges keeps;
  Edges namedBy;
};
} // namespace

ItemGraph::ItemGraph(const Module &module)
    : keeps(module.items().size()), namedBy(keeps.size()) {
  Dependencies dependencies(module);
  for (auto [position, item] : llvm::enumerate(module.items()))
    for (auto [other, need] : dependencies.of(position)) {
      if (other == position)
        continue;
      if (need != Need::Companion)
        namedBy[other].push_back(position);
      if (need != Need::Companion || item.kind == ItemKind::Declaration)
        keeps[position].push_back(other);
    }
}

void ItemGraph::mark(const Edges &edges, uint32_t start, BitVector &marked) {
  for (SmallVector<uint32_t> work = {start}; !work.empty();)
    if (uint32_t next = work.pop_back_val(); !marked[next]) {
      marked.set(next);
      work.append(edges[next]);
    }
}

static bool removeItems(ModuleDraft &draft, const BitVector &removed) {
  std::vector<Entity> kept;
  for (auto [position, entity] : llvm::enumerate(draft.entities))
    if (!removed[position])
      kept.push_back(entity);
  draft.entities = std::move(kept);
  return true;
}

static bool isImport(const Module &module, uint32_t position) {
  Item item = module.items()[position];
  return item.kind == ItemKind::Declaration &&
         module[DeclarationId(item.index)].kind == DeclarationKind::Import;
}

Sites witness::findRoots(Specimen &specimen) {
  const Module &module = specimen.module;
  ItemGraph graph(module);
  size_t numItems = graph.keeps.size();
  BitVector isKeptByOther(numItems), isReached(numItems), imports(numItems);
  for (ArrayRef<uint32_t> kept : graph.keeps)
    for (uint32_t position : kept)
      isKeptByOther.set(position);

  // The second turn finds one item of each cycle that nothing else keeps.
  std::vector<Site> roots;
  for (bool takesAny : {false, true})
    for (uint32_t position = 0; position < numItems; ++position) {
      imports[position] = isImport(module, position);
      if (imports[position] || isReached[position] ||
          (isKeptByOther[position] && !takesAny))
        continue;
      roots.push_back({position});
      ItemGraph::mark(graph.keeps, position, isReached);
    }
  // Code first: it keeps most, and declarations seldom need it.
  llvm::sort(roots, [](Site a, Site b) { return a.item > b.item; });

  return {roots, [roots, imports, keeps = std::move(graph.keeps)](
                     ModuleDraft &draft, ArrayRef<Site> sites) {
            BitVector isChosen(keeps.size()), kept = imports;
            for (Site site : sites)
              isChosen.set(site.item);
            for (Site root : roots)
              if (!isChosen[root.item])
                ItemGraph::mark(keeps, root.item, kept);
            return removeItems(draft, kept.flip());
          }};
}

static Sites findItemsWithUsers(const Module &module, bool onlyUnnamed) {
  ItemGraph graph(module);
  Sites sites;
  for (uint32_t position = graph.namedBy.size(); position-- > 0;)
    if (!onlyUnnamed ||
        (graph.namedBy[position].empty() && !isImport(module, position)))
      sites.all.push_back({position});
  sites.apply = [namedBy = std::move(graph.namedBy)](ModuleDraft &draft,
                                                     ArrayRef<Site> chosen) {
    BitVector removed(namedBy.size());
    for (Site site : chosen)
      ItemGraph::mark(namedBy, site.item, removed);
    return removeItems(draft, removed);
  };
  return sites;
}

Sites witness::findUnnamedItems(Specimen &specimen) {
  return findItemsWithUsers(specimen.module, /*onlyUnnamed=*/true);
}

Sites witness::findItems(Specimen &specimen) {
  return findItemsWithUsers(specimen.module, /*onlyUnnamed=*/false);
}

/// Makes a step from one that works on each entity of a kind by itself. `find`
/// gives an entity's indices, and `edit` gets the chosen sites in that order.
template <typename T, typename Find, typename Edit>
static Sites findInEach(const Module &module, Find find, Edit edit) {
  Sites sites;
  ModuleDraft source(module);
  for (auto [position, entity] : llvm::enumerate(source.entities))
    if (const T *content = std::get_if<T>(&entity))
      for (uint32_t index : find(*content))
        sites.all.push_back({uint32_t(position), index});
  sites.apply = [edit](ModuleDraft &draft, ArrayRef<Site> chosen) {
    while (!chosen.empty()) {
      ArrayRef<Site> own = takeSitesOfItem(chosen);
      edit(std::get<T>(draft.entities[own.front().item]), own);
    }
    return true;
  };
  return sites;
}

Sites witness::findDerivatives(Specimen &specimen) {
  return findInEach<Witness>(
      specimen.module,
      [](const Witness &witness) {
        SmallVector<uint32_t> kinds;
        for (DerivativeKind kind : derivativeKinds)
          if (witness.derivative(kind))
            kinds.push_back(uint32_t(kind));
        return kinds;
      },
      [](Witness &witness, ArrayRef<Site> chosen) {
        for (Site site : chosen)
          witness.derivative(DerivativeKind(site.index)) = {};
      });
}

Sites witness::findBodies(Specimen &specimen) {
  Sites sites;
  ModuleDraft source(specimen.module);
  for (auto [position, entity] : llvm::enumerate(source.entities))
    if (const Symbol *symbol = asSymbol(entity); symbol && symbol->body)
      sites.all.push_back({uint32_t(position)});
  sites.apply = [](ModuleDraft &draft, ArrayRef<Site> chosen) {
    for (Site site : chosen) {
      Entity &entity = draft.entities[site.item];
      if (auto *function = std::get_if<Function>(&entity))
        *function = asDeclaration(*function);
      else
        asSymbol(entity)->body = nullptr;
    }
    return true;
  };
  return sites;
}

Sites witness::findTableEntries(Specimen &specimen) {
  Context &context = specimen.module.context;
  return findInEach<Table>(
      specimen.module,
      [](const Table &table) {
        return llvm::reverse(llvm::seq<uint32_t>(table.entries.size()));
      },
      [&context](Table &table, ArrayRef<Site> chosen) {
        // They are a run, from its last entry to its first.
        SmallVector<Table::Entry, 0> kept(
            table.entries.take_front(chosen.back().index));
        llvm::append_range(kept,
                           table.entries.drop_front(chosen.front().index + 1));
        table.entries = context.copy<Table::Entry>(kept);
      });
}

/// Makes a step that works on declarations at any depth. `edit` returns false
/// to remove one.
static Sites findInDeclarations(
    const Module &module,
    function_ref<bool(const Declaration &, ModuleDraft::Containers)> isSite,
    std::function<bool(Declaration &)> edit) {
  // A site's index counts the declarations of the whole module.
  Sites sites;
  uint32_t count = 0;
  ModuleDraft(module).editDeclarations(
      [&](Declaration &declaration, ModuleDraft::Containers containers) {
        if (isSite(declaration, containers))
          sites.all.push_back({0, count});
        ++count;
        return true;
      });
  sites.apply = [edit = std::move(edit)](ModuleDraft &draft,
                                         ArrayRef<Site> chosen) {
    uint32_t index = 0;
    draft.editDeclarations([&](Declaration &declaration, auto) {
      if (chosen.empty() || chosen.front().index != index++)
        return true;
      chosen = chosen.drop_front();
      return edit(declaration);
    });
    return true;
  };
  return sites;
}

/// Each `Type.member` that SIL names, and each `.Nested` of a type.
static llvm::StringSet<> findNamedMembers(const Module &module) {
  Context &context = module.context;
  llvm::StringSet<> named;
  ModuleDraft draft(module);
  draft.editNames(OperandKind::Member, [&](NameId path) {
    auto [type, member] = context[path].split('!').first.rsplit('.');
    named.insert(
        (type.substr(type.rfind('.') + 1) + "." + member.trim("`\"")).str());
    return path;
  });
  TypeRewriter noteNested(context, [&](TypeId type) {
    if (context[type].is(TypeKind::Member))
      named.insert("." + unquoted(context[context[type].name()]).str());
    return type;
  });
  draft.editTypes([&](TypeId type, auto...) { return noteNested(type); });
  return named;
}

Sites witness::findMembers(Specimen &specimen) {
  const Context &context = specimen.module.context;
  llvm::StringSet<> named = findNamedMembers(specimen.module);
  return findInDeclarations(
      specimen.module,
      [&](const Declaration &member, ModuleDraft::Containers containers) {
        if (containers.empty())
          return false;
        StringRef name = member.name ? unquoted(context[member.name])
                                     : MemberText(context, member).name;
        NameId container = containers.back()->name;
        if (member.hasMembers())
          return !named.contains("." + name.str());
        return !container ||
               !named.contains((context[container] + "." + name).str());
      },
      [](Declaration &) { return false; });
}

/// Keeps the attributes that the declaration's flags come from.
static Declaration withoutDetails(Context &context, Declaration declaration) {
  StringRef rest = context[declaration.text];
  std::string text;
  for (StringRef attribute : takeAttributes(rest))
    if (llvm::is_contained({"@_hasStorage", "@sil_stored", "@noDerivative",
                            "@frozen", "@_fixed_layout", "@usableFromInline"},
                           attribute))
      text += attribute.str() + ' ';
  if (declaration.hasMembers() && declaration.inherited) {
    text += takeUntil(rest, ":").rtrim();
    rest = rest.substr(rest.find(" where "));
    declaration.inherited = {};
  }
  declaration.text = context.getName(text + rest.str());
  return declaration;
}

Sites witness::findDeclarationDetails(Specimen &specimen) {
  Context &context = specimen.module.context;
  return findInDeclarations(
      specimen.module,
      [&](const Declaration &declaration, auto) {
        return withoutDetails(context, declaration).text != declaration.text;
      },
      [&context](Declaration &declaration) {
        declaration = withoutDetails(context, declaration);
        return true;
      });
}
