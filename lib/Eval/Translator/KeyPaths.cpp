// Makes key paths and applies them. A key path is a box with the number of its
// pattern and its indices, and each use is translated once for each pattern.

#include "Translator.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;
using namespace witness::eval;
using ComponentKind = KeyPathPattern::Component::Kind;

/// Its types are concrete.
struct Translator::KeyPath {
  TypeId baseOf(size_t index) const {
    return index ? pattern.components[index - 1].type : pattern.root;
  }

  KeyPathPattern pattern;
  const Module *client;
  /// The number, and a tuple of indices for each component.
  const MemoryLayout *contents;
  /// What comes before the last object on the way is only read.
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
  Data fields{emit.constant(layouts.word, keyPaths.size())};
  for (KeyPathPattern::Component &component : pattern->components) {
    resolve(component.type);
    Data indices;
    for (uint32_t n : component.indices)
      indices.push_back(
          rules.isAddress(op.operand(n).type)
              ? emit.load(operand(op, n), pointeeOf(op.operand(n)))
              : operand(op, n));
    fields.push_back(emit.record(indices));
  }
  Datum contents = emit.record(fields);
  if (!emit.isOpen())
    return;
  KeyPath &path = *keyPaths.emplace_back(
      new KeyPath{std::move(*pattern), client(), &contents.layout()});
  for (size_t index = 0; index < path.pattern.components.size(); ++index)
    if (TypeId base = path.baseOf(index); base && specializer.isClass(base))
      path.firstMutated = index;
  define(op, box(contents));
}

void Translator::projectComputed(Projection projection,
                                 std::function<void(Projection)> sequel) {
  const KeyPath &path = *projection.path;
  const KeyPathPattern::Component &component =
      path.pattern.components[projection.index];
  const MemoryLayout &layout = layouts.of(component.type);
  Datum base = projection.address, value = emit.addLocal(layout);
  Data arguments{value, base};
  if (!component.indices.empty())
    arguments.push_back(emit.displace(
        projection.box, path.contents->part(projection.index + 1).offset));
  // A getter and a setter take the same arguments.
  auto callAccessor = [this, &path, arguments,
                       at = cursor](const FunctionRef &accessor, Sequel next) {
    cursor = at;
    const Call *type =
        accessor ? specializer.callOf(accessor.type, path.client,
                                      argumentsIn(path.pattern.substitutions))
                 : nullptr;
    if (!type) {
      emit.refuseIllFormed("a key path lacks an accessor");
      return;
    }
    callSymbol({accessor.name, type->callee}, path.client,
               {type,
                arguments,
                {[next = std::move(next)](Datum) { next(); }},
                path.pattern.substitutions});
  };

  bool mutates = projection.access != Projection::Access::Read &&
                 projection.index >= path.firstMutated;
  projection.finish = [=, this, &component, &layout,
                       outer = projection.finish](Sequel next) {
    Sequel destroy = [=, this, &layout] {
      emit.release(emit.load(value, layout));
      emit.endLocal(value);
      outer(next);
    };
    mutates ? callAccessor(component.setter, destroy) : destroy();
  };
  projection.address = value;
  bool isOverwritten = ++projection.index == path.pattern.components.size() &&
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
  ArrayRef<KeyPathPattern::Component> components = path.pattern.components;
  if (components.size() > limits::valueDepth)
    emit.refuse("a key path is too long");
  if (!emit.isOpen())
    return;
  if (projection.index == components.size())
    return sequel(projection);
  const KeyPathPattern::Component &component = components[projection.index];
  if (component.kind == ComponentKind::Computed)
    return projectComputed(std::move(projection), std::move(sequel));

  TypeId base = path.baseOf(projection.index++);
  Datum &address = projection.address;
  if (component.kind == ComponentKind::StoredProperty ||
      component.kind == ComponentKind::TupleElement) {
    uint32_t index = Op::unresolved;
    if (component.kind == ComponentKind::TupleElement && component.member)
      context[component.member].getAsInteger(10, index);
    // The property may be that of a superclass.
    for (unsigned depth = 0; component.kind == ComponentKind::StoredProperty &&
                             depth < limits::declarationDepth;
         ++depth) {
      const Aggregate *aggregate = rules.aggregateOf(base);
      if (!aggregate || (index = rules.findMember(*aggregate, component.member)
                                     .value_or(index)) != Op::unresolved)
        break;
      base = specializer.superclassOf(base);
    }
    bool isObject = base && specializer.isClass(base);
    const MemoryLayout &layout =
        isObject ? layouts.objectOf(base) : layouts.of(base);
    emit.part(emit.undefined(layout), index);
    if (emit.isOpen())
      address = emit.displace(isObject ? emit.load(address, layouts.reference)
                                       : address,
                              layout.part(index).offset);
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
  bool gets = name == "swift_getAtKeyPath";
  std::optional<Access> access =
      llvm::StringSwitch<std::optional<Access>>(name)
          .Cases("swift_getAtKeyPath", "swift_readAtKeyPath", Access::Read)
          .Cases("swift_modifyAtWritableKeyPath",
                 "swift_modifyAtReferenceWritableKeyPath", Access::Modify)
          .Cases("swift_setAtWritableKeyPath",
                 "swift_setAtReferenceWritableKeyPath", Access::Set)
          .Default(std::nullopt);
  // The arguments are (result?, root, path, new value?).
  bool yields = !gets && access != Access::Set;
  if (!access || request.arguments.size() != (yields ? 2U : 3U) ||
      !(yields ? bool(request.exits.onYield) : bool(request.exits.onReturn)))
    return false;
  Datum root = request.arguments[gets], object = request.arguments[gets + 1],
        value = request.arguments[gets ? 0 : request.arguments.size() - 1];
  auto use = [=, this, exits = joined(request.exits)](Projection end) {
    if (yields)
      return exits.onYield(
          end.address,
          [this, finish = end.finish](bool, const Continuation &next) {
            finish([this, next] { next(emit.unit()); });
          },
          /*isRepeated=*/true);
    const MemoryLayout &layout =
        layouts.of(end.path->baseOf(end.path->pattern.components.size()));
    Datum moved = emit.load(gets ? end.address : value, layout);
    if (gets) {
      emit.retain(moved);
      emit.store(moved, value);
    } else {
      assign(moved, end.address);
    }
    end.finish([this, exits] { exits.onReturn(emit.unit()); });
  };
  emit.choose(emit.load(object, layouts.word),
              [=, this, at = cursor](uint64_t number) {
                cursor = at;
                if (number < keyPaths.size())
                  project({keyPaths[number].get(), object, root, *access}, use);
                else
                  emit.refuse("it uses an unknown value as a key path");
              });
  return true;
}
