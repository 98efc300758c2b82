// Turns a use of a literal key path into the accesses that it stands for.

#include "witness/IR/Typed/KeyPathPattern.h"
#include "witness/Optimize/Optimizer.h"

using namespace witness;
using namespace witness::opt;
using ComponentKind = KeyPathPattern::Component::Kind;

const Node *opt::findKeyPath(const Node *value) {
  while (value->is(Opcode::Upcast))
    value = latest((*value)[0]);
  return value->is(Opcode::Keypath) && value->operands.empty() ? value
                                                               : nullptr;
}

/// The address of a stored property or a tuple's element, or null.
static Node *project(NodeBuilder &builder, Node *address,
                     const KeyPathPattern::Component &component) {
  Types &types = builder.types;
  TypeId base = types.pointeeOf(address->type);
  if (uint32_t index = 0; component.kind == ComponentKind::TupleElement)
    return component.member && types.partsOf(base) &&
                   !types.context[component.member].getAsInteger(10, index) &&
                   index < types.partsOf(base)->size()
               ? builder.part(address, index)
               : nullptr;
  // The property may be that of a superclass.
  for (TypeId owner : types.specializer.ancestryOf(base)) {
    const Aggregate *aggregate = types.rules.aggregateOf(owner);
    std::optional<uint32_t> index =
        aggregate ? types.rules.findMember(*aggregate, component.member)
                  : std::nullopt;
    if (!index)
      continue;
    const StoredMember &member = aggregate->members[*index];
    Node *part =
        types.classOf(owner)
            ? builder.add(NodeKind::FieldAddress,
                          types.addressOf(types.reduce(member.type)),
                          builder.reinterpret(builder.load(address), owner),
                          *index)
            : builder.part(address, *index);
    return member.isNoDerivative
               ? builder.add(NodeKind::Freeze, part->type, part)
               : part;
  }
  return nullptr;
}

Node *Optimizer::applyKeyPath(NodeBuilder &builder, const Node &call) {
  const Node *callee = stripConversions(call[0]);
  StringRef name =
      callee->is(NodeKind::Function) ? context[callee->function->name] : "";
  // The arguments are (result?, root, path, new value?).
  bool gets = name == "swift_getAtKeyPath", yields = call.call->isCoroutine;
  if (!name.starts_with("swift_") || !name.ends_with("KeyPath") ||
      (!gets && !yields && !name.starts_with("swift_setAt")) ||
      call.operands.size() != (yields ? 3U : 4U))
    return nullptr;
  const Node *literal = findKeyPath(call[2 + gets]);
  std::optional<KeyPathPattern> pattern =
      literal ? KeyPathPattern::decode(context.view(*literal->phrase))
              : std::nullopt;
  if (!pattern ||
      !llvm::all_of(pattern->components, [&](const auto &component) {
        return component.kind == ComponentKind::StoredProperty ||
               component.kind == ComponentKind::TupleElement ||
               (component.kind == ComponentKind::Computed && gets &&
                specializer.program.findFunction(component.getter.name,
                                                 literal->client));
      }))
    return nullptr;

  Node *address = call[1 + gets];
  SmallVector<Node *, 1> computed;
  for (const KeyPathPattern::Component &component : pattern->components) {
    if (component.kind != ComponentKind::Computed) {
      address = address ? project(builder, address, component) : nullptr;
    } else if (address) {
      Node *getter = builder.function(*specializer.program.findFunction(
          component.getter.name, literal->client));
      const Call *type = types.callOf(getter->type, pattern->substitutions);
      Node *base = std::exchange(address, nullptr);
      if (!type || type->arguments.size() != 2)
        break;
      address = builder.slot(types.pointeeOf(type->arguments[0].type));
      builder.call(getter, {computed.emplace_back(address), base},
                   types.argumentsIn(pattern->substitutions));
    }
  }
  if (address && !yields)
    gets ? builder.copy(address, call[1], Initializes)
         : builder.copy(call[3], address, Takes);
  for (Node *value : computed)
    builder.destroy(value);
  return !address ? nullptr
         : yields ? builder.compose(call.type, address)
                  : builder.tuple({});
}
