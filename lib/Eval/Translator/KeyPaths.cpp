// Makes key paths and applies them. A key path is a box with the number of its
// pattern and its indices, and each use is translated once for each pattern.

#include "Translator.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;
using namespace witness::eval;
using ComponentKind = KeyPathPattern::Component::Kind;

/// Its types are concrete.
struct Translator::KeyPath {
  struct Component : KeyPathPattern::Component {
    /// Where its accessors are looked up, and their generic arguments.
    const Module *client;
    TypeId substitutions;
  };

  TypeId baseOf(size_t index) const {
    return index ? components[index - 1].type : root;
  }
  TypeId valueType() const { return baseOf(components.size()); }

  TypeId root;
  SmallVector<Component, 2> components;
  /// The number, and a tuple of indices for each component.
  const MemoryLayout *contents = nullptr;
  /// What comes before the last object or `nonmutating set` is only read.
  size_t firstMutated = 0;
};

/// A use of a key path that has got to one of its components.
struct Translator::Projection {
  enum class Access : uint8_t { Read, Modify, Set };

  const KeyPath *path;
  Datum box, address;
  Access access;
  size_t index = 0;
  /// Writes back and destroys what was computed on the way, and then goes on.
  std::function<void(Sequel)> finish = [](const Sequel &next) { next(); };
};

/// The key path takes over the indices, a tuple for each component.
Datum Translator::addKeyPath(KeyPath path, Data indices) {
  if (path.components.size() > limits::valueDepth)
    return emit.refuse("a key path is too long");
  indices.insert(indices.begin(), emit.constant(layouts.word, keyPaths.size()));
  Datum contents = emit.record(indices);
  path.contents = &contents.layout();
  for (auto [index, component] : llvm::enumerate(path.components)) {
    // A setter takes the new value and then the base.
    const Call *setter =
        component.setter
            ? specializer.callOf(component.setter.type, component.client,
                                 argumentsIn(component.substitutions))
            : nullptr;
    TypeId base = path.baseOf(index);
    if ((base && specializer.isClass(base)) ||
        (setter && setter->arguments.size() > 1 &&
         setter->arguments[1].convention != Modifier::Inout))
      path.firstMutated = index;
  }
  if (emit.isOpen())
    keyPaths.push_back(std::make_shared<KeyPath>(std::move(path)));
  return box(contents);
}

void Translator::chooseKeyPath(Datum object,
                               std::function<void(const KeyPath &)> sequel) {
  emit.choose(emit.load(object, layouts.word),
              [this, sequel = std::move(sequel), at = cursor](uint64_t number) {
                cursor = at;
                if (number < keyPaths.size())
                  sequel(*keyPaths[number]);
                else
                  emit.refuse("it uses an unknown value as a key path");
              });
}

void Translator::makeKeyPath(const Op &op) {
  std::optional<KeyPathPattern> pattern =
      KeyPathPattern::decode(body().phraseOf(op));
  if (!pattern)
    return define(op, refuseInstruction(op));
  Signature signature =
      Signature::decode(context, context.canonical(pattern->signature));
  pattern->substitutions = body().resolve(pattern->substitutions);
  auto resolve = [&](TypeId &type) {
    if ((type = specializer.resolveWritten(
             context.canonical(type, pattern->signature), client())))
      type = rules.types.expandAliases(rules.types.instantiate(
          type, signature, argumentsIn(pattern->substitutions)));
  };
  resolve(pattern->root);
  KeyPath path{pattern->root};
  Data fields;
  for (KeyPathPattern::Component &component : pattern->components) {
    resolve(component.type);
    path.components.push_back({component, client(), pattern->substitutions});
    Data indices;
    for (uint32_t n : component.indices)
      indices.push_back(
          rules.isAddress(op.operand(n).type)
              ? emit.load(operand(op, n), pointeeOf(op.operand(n)))
              : operand(op, n));
    fields.push_back(emit.record(indices));
  }
  define(op, addKeyPath(std::move(path), std::move(fields)));
}

/// `root.appending(path: leaf)`
void Translator::appendKeyPaths(Datum root, Datum leaf, Continuation next) {
  auto append = [=, this](const KeyPath &first, const KeyPath &second) {
    // A nil in the middle would end the whole path, and not just the first.
    if (llvm::any_of(first.components, [](const KeyPath::Component &each) {
          return each.kind == ComponentKind::OptionalChain;
        }))
      return emit.refuse("cannot append to a key path that chains optionals");
    KeyPath path{first.root};
    Data indices;
    for (auto [part, object] :
         {std::pair(&first, root), std::pair(&second, leaf)}) {
      Datum contents = emit.load(object, *part->contents);
      emit.retain(contents);
      for (auto [index, component] : llvm::enumerate(part->components)) {
        path.components.push_back(component);
        indices.push_back(emit.part(contents, index + 1));
      }
    }
    return addKeyPath(std::move(path), std::move(indices));
  };
  chooseKeyPath(
      root, [=, this, next = joined(std::move(next))](const KeyPath &first) {
        chooseKeyPath(leaf, [=, &first](const KeyPath &second) {
          next(append(first, second));
        });
      });
}

void Translator::projectComputed(
    Projection projection, const std::function<void(Projection)> &sequel) {
  const KeyPath &path = *projection.path;
  const KeyPath::Component &component = path.components[projection.index];
  const MemoryLayout &layout = layouts.of(component.type);
  Datum base = projection.address, value = emit.addLocal(layout);
  Data arguments{value, base};
  if (!component.indices.empty())
    arguments.push_back(emit.displace(
        projection.box, path.contents->part(projection.index + 1).offset));
  // A getter and a setter take the same arguments.
  auto callAccessor = [this, &component, arguments,
                       at = cursor](const FunctionRef &accessor, Sequel next) {
    cursor = at;
    const Call *type =
        accessor ? specializer.callOf(accessor.type, component.client,
                                      argumentsIn(component.substitutions))
                 : nullptr;
    if (!type) {
      emit.refuseIllFormed("a key path lacks an accessor");
      return;
    }
    callSymbol({accessor.name, type->callee}, component.client,
               {type,
                arguments,
                {[next = std::move(next)](Datum) { next(); }},
                component.substitutions});
  };

  bool mutates = projection.access != Projection::Access::Read &&
                 projection.index >= path.firstMutated;
  projection.finish = [=, this, &component, &layout,
                       outer = projection.finish](const Sequel &next) {
    Sequel destroy = [=, this, &layout] {
      emit.release(emit.load(value, layout));
      emit.endLocal(value);
      outer(next);
    };
    mutates ? callAccessor(component.setter, destroy) : destroy();
  };
  projection.address = value;
  bool isOverwritten = ++projection.index == path.components.size() &&
                       projection.access == Projection::Access::Set;
  Sequel rest = [=, this] { project(projection, sequel); };
  if (!isOverwritten)
    return callAccessor(component.getter, rest);
  emit.store(emit.constant(layout, 0), value);
  rest();
}

void Translator::project(Projection projection,
                         std::function<void(Projection)> sequel) {
  const KeyPath &path = *projection.path;
  ArrayRef<KeyPath::Component> components = path.components;
  if (!emit.isOpen())
    return;
  if (projection.index == components.size())
    return sequel(projection);
  const KeyPathPattern::Component &component = components[projection.index];
  if (component.kind == ComponentKind::Computed)
    return projectComputed(std::move(projection), sequel);

  TypeId base = path.baseOf(projection.index++);
  Datum &address = projection.address;
  if (component.kind == ComponentKind::StoredProperty ||
      component.kind == ComponentKind::TupleElement) {
    uint32_t index = Op::unresolved;
    if (component.kind == ComponentKind::TupleElement && component.member)
      context[component.member].getAsInteger(10, index);
    // The property may be that of a superclass.
    for (TypeId owner : specializer.ancestryOf(base))
      if (const Aggregate *aggregate = rules.aggregateOf(owner);
          aggregate && index == Op::unresolved) {
        index = rules.findMember(*aggregate, component.member).value_or(index);
        base = owner;
      }
    bool isObject = base && specializer.isClass(base);
    const MemoryLayout &layout =
        isObject ? layouts.objectOf(base) : layouts.of(base);
    address = addressOfPart(isObject ? emit.load(address, layouts.reference)
                                     : address,
                            layout, index);
    return project(std::move(projection), std::move(sequel));
  }

  constexpr uint32_t none = 0, some = 1;
  bool wraps = component.kind == ComponentKind::OptionalWrap;
  const MemoryLayout &optional = layouts.of(wraps ? component.type : base),
                     &last = layouts.of(components.back().type);
  auto isOptional = [](const MemoryLayout &layout) {
    return layout.is(MemoryLayout::Kind::Enum) && layout.fields.size() == 2;
  };
  if (!isOptional(optional) ||
      (component.kind == ComponentKind::OptionalChain && !isOptional(last))) {
    emit.refuseIllFormed("a key path unwraps what is not optional");
    return;
  }
  if (wraps) {
    address = emit.spill(
        makeCase(optional, some, emit.load(address, layouts.of(base))));
    return project(std::move(projection), std::move(sequel));
  }
  emit.branch(
      isCase(tagOf(address, /*isAddress=*/true, optional), optional, some),
      [=, this, at = cursor] {
        cursor = at;
        project(projection, sequel);
      },
      [=, this, &component, &last]() mutable {
        if (component.kind == ComponentKind::OptionalForce) {
          emit.fail(absl::AbortedError("unwrapped nil optional"));
          return;
        }
        projection.address = emit.spill(makeCase(last, none));
        sequel(projection);
      });
}

bool Translator::applyKeyPath(StringRef name, const CallRequest &request) {
  using Access = Projection::Access;
  constexpr StringRef appending = "$ss18_appendingKeyPaths4root4leaf";
  if (name.starts_with(appending) && request.arguments.size() == 2 &&
      request.exits.onReturn) {
    appendKeyPaths(request.arguments[0], request.arguments[1],
                   request.exits.onReturn);
    return true;
  }
  // These give `Any` and `Any?`. The second takes a root of any type.
  bool checksRoot = name == "swift_getAtAnyKeyPath",
       erases = checksRoot || name == "swift_getAtPartialKeyPath",
       gets = erases || name == "swift_getAtKeyPath";
  std::optional<Access> access =
      llvm::StringSwitch<std::optional<Access>>(name)
          .Case("swift_readAtKeyPath", Access::Read)
          .Case("swift_modifyAtWritableKeyPath", Access::Modify)
          .Case("swift_modifyAtReferenceWritableKeyPath", Access::Modify)
          .Case("swift_setAtWritableKeyPath", Access::Set)
          .Case("swift_setAtReferenceWritableKeyPath", Access::Set)
          .Default(gets ? std::optional(Access::Read) : std::nullopt);
  // The arguments are (result?, root, path, new value?).
  bool yields = !gets && access != Access::Set;
  if (!access || request.arguments.size() != (yields ? 2U : 3U) ||
      !(yields ? bool(request.exits.onYield) : bool(request.exits.onReturn)))
    return false;
  Datum root = request.arguments[gets], object = request.arguments[gets + 1],
        value = request.arguments[gets ? 0 : request.arguments.size() - 1];
  auto use = [=, this, exits = joined(request.exits)](const Projection &end) {
    if (yields)
      return exits.onYield(
          end.address,
          [this, finish = end.finish](bool, const Continuation &next) {
            finish([this, next] { next(emit.unit()); });
          },
          /*isRepeated=*/true);
    TypeId type = end.path->valueType();
    Datum moved = emit.load(gets ? end.address : value, layouts.of(type));
    if (erases) {
      Datum erased =
          cast(moved, type, context.getNamed(context.getName("Any"))).first;
      // An optional reference has the bits of its payload.
      emit.store(erased, value);
    } else if (gets) {
      emit.retain(moved);
      emit.store(moved, value);
    } else {
      assign(moved, end.address);
    }
    end.finish([this, exits] { exits.onReturn(emit.unit()); });
  };
  chooseKeyPath(object, [=, this, types = argumentsIn(request.substitutions)](
                            const KeyPath &path) {
    if (checksRoot && types != ArrayRef(path.root))
      emit.refuse("it applies a key path to another type than its root");
    project({&path, object, root, *access}, use);
  });
  return true;
}
