// The shadows that calls and closures pass on.

#include "Linearizer.h"
#include "Tangents.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

/// The operator of a requirement such as `Numeric."*="`, if it is called on a
/// generic type that is its own tangent.
static StringRef findGenericOperator(Shadows &shadows, const Node &call) {
  const Node *callee = stripConversions(call[0]);
  if (!callee->is(NodeKind::Function) ||
      callee->function->kind != FunctionName::Kind::Requirement)
    return "";
  TypeId self = callee->function->self;
  auto [protocol, member] = shadows.context[callee->function->name].split('.');
  member = member.trim('"');
  return isTypeParameter(shadows.context, self) &&
                 shadows.tangentOf(self) == self &&
                 llvm::is_contained<StringRef>({"AdditiveArithmetic", "Numeric",
                                                "SignedNumeric",
                                                "FloatingPoint"},
                                               protocol) &&
                 llvm::is_contained<StringRef>(
                     {"+", "-", "*", "/", "+=", "-=", "*=", "/=", "negate",
                      "squareRoot"},
                     member)
             ? member
             : "";
}

/// A registered derivative changes the cell of an inout array in place.
void Linearizer::lendArrays(Node *call) {
  ArrayRef<Node *> arguments = ArrayRef(call->operands).drop_front();
  absl::StatusOr<Implementation> callee = optimizer.resolve(*call);
  if (!callee.ok() || !rules.hasHandWritten(callee->function->name))
    return;
  for (auto [address, passed] : llvm::zip(arguments, call->call->arguments))
    if (TypeId type = valueTypeOf(types, passed);
        isInout(passed) &&
        TangentConverter(*this, optimizer).isFlatArray(type)) {
      Node *handle = contentsOf(address)[0],
           *array = add(NodeKind::UniqueArray, type, load(address));
      store(array, address);
      write(placeOf(address),
            op(LinearOp::Own, shadows.handle, {handle, array}, 0, IsLent));
    }
}

bool Linearizer::linearizeGenericArithmetic(Node *call) {
  StringRef name = findGenericOperator(shadows, *call);
  if (name.empty())
    return false;
  ArrayRef<Node *> arguments = ArrayRef(call->operands).drop_front();
  Shadow snapshots;
  if (name[0] == '*' || name[0] == '/')
    for (Node *operand : arguments.drop_back().take_back(2))
      snapshots.push_back(op(LinearOp::Snapshot, types.rawPointer, operand));
  append(call);
  Node *result = arguments[0];
  Shadow operands = contentsOfAll(
      name.size() > 2 ? arguments.take_back()
                      : arguments.drop_back().drop_front(!name.ends_with("=")));
  TypeId type = operands[0]->type;
  auto negated = [&](Node *value) {
    return isZero(value) ? value : op(LinearOp::Negate, type, value);
  };
  auto scaled = [&](Node *value, Node *factor, uint16_t flags = 0) {
    return isZero(value)
               ? value
               : op(LinearOp::ScaleOpaque, type, {value, factor}, 0, flags);
  };
  auto snapshot = [&](Node *address) {
    return op(LinearOp::Snapshot, types.rawPointer, address);
  };
  Node *shadow;
  if (name == "squareRoot") {
    TypeId self = types.pointeeOf(result->type);
    Node *twice = slot(self);
    this->call(requirementOf(*this, "AdditiveArithmetic.\"+\"", self),
               {twice, result, result, metatype(self, Modifier::Thick)}, self);
    shadow = scaled(operands[0], snapshot(twice), Divides);
    destroy(twice);
  } else if (operands.size() == 1) {
    shadow = name == "+" ? operands[0] : negated(operands[0]);
  } else if (name[0] == '+' || name[0] == '-') {
    shadow =
        sum(operands[0], name[0] == '+' ? operands[1] : negated(operands[1]));
  } else if (name[0] == '*') {
    shadow = sum(scaled(operands[0], snapshots[1]),
                 scaled(operands[1], snapshots[0]));
  } else {
    shadow =
        scaled(sum(operands[0], negated(scaled(operands[1], snapshot(result)))),
               snapshots[1], Divides);
  }
  write(placeOf(result), shadow);
  return true;
}

/// The library allocates the storage of a dictionary or a set out of sight, and
/// empty.
bool Linearizer::giveCellsToTable(Node *call) {
  const Node *callee = stripConversions((*call)[0]);
  StringRef name =
      callee->is(NodeKind::Function) ? context[callee->function->name] : "";
  bool isSet = name.starts_with("$ss11_SetStorageC");
  TypeId owner = isSet || name.starts_with("$ss18_DictionaryStorageC")
                     ? types.specializer.superclassOf(call->type)
                     : TypeId();
  const Aggregate *fields = types.classOf(owner);
  if (!fields)
    return false;
  static constexpr StringRef columns[] = {"_rawKeys", "_rawValues",
                                          "_rawElements"};
  for (auto [column, element] :
       llvm::zip(ArrayRef(columns).drop_front(isSet ? 2 : 0),
                 context[call->type].children()))
    if (std::optional<uint32_t> index = fields->find(column);
        index && shadows.carries(element)) {
      Node *address = add(NodeKind::FieldAddress,
                          types.addressOf(fields->members[*index].type),
                          reinterpret(call, owner), *index);
      write(propertyOf(address, owner, *index),
            op(LinearOp::Advance, shadows.handle,
               {fresh(element, IsAlwaysVaried), integer(0)}));
    }
  return true;
}

/// Appends the call too, since what stands for it later takes its inputs'
/// shadows.
Shadow Linearizer::linearizeCall(Node *call) {
  const Call &type = *call->call;
  if (linearizeGenericArithmetic(call))
    return {};
  ArrayRef<Node *> arguments = ArrayRef(call->operands).drop_front();
  lendArrays(call);
  Shadow operands{call};
  for (auto [argument, passed] : llvm::zip(arguments, type.arguments))
    if (isInput(passed))
      operands.append(convertShadow(argument, contentsOf(argument),
                                    argument->type,
                                    valueTypeOf(types, passed)));
  operands.append(stripConversions((*call)[0])->is(NodeKind::Function)
                      ? zeros(shadows.leavesOf((*call)[0]->type))
                      : shadowOf((*call)[0]));
  append(call);
  if (type.isCoroutine)
    return unsupported("an accessor or a key path that is chosen at run time",
                       ArrayRef(operands).drop_front(), {}, IsAlwaysNeeded);

  if (giveCellsToTable(call))
    return {};

  // The Outputs of one node are side by side.
  Shadow all = outputs(op(LinearOp::Invoke, {}, operands),
                       outputLeavesOf(shadows, type));
  ArrayRef<Node *> rest = all;
  for (auto [argument, passed] : llvm::zip(arguments, type.arguments))
    if (size_t count = shadows.leavesOf(valueTypeOf(types, passed)).size();
        isOutput(passed))
      write(placeOf(argument),
            std::exchange(rest, rest.drop_front(count)).take_front(count));
  return Shadow(rest);
}

Shadow Linearizer::capture(Node *function) {
  Site site{function};
  SmallVector<TypeId> held;
  Shadow shadow;
  for (Node *capture : function->is(NodeKind::Closure)
                           ? ArrayRef(function->operands)
                           : ArrayRef<Node *>()) {
    bool isAddress = types.rules.isAddress(capture->type),
         isKnown = capture->is(NodeKind::Function) && capture->operands.empty();
    Place place =
        site.places.emplace_back(isAddress ? placeOf(capture) : Place());
    held.push_back(isKnown     ? types.unit
                   : isAddress ? types.rawPointer
                               : capture->type);
    if (place.kind == Place::Kind::Cells)
      shadow.push_back(op(LinearOp::Advance, shadows.handle,
                          {place.handle, place.position}));
    else if (isAddress)
      shadow.append(unsupported("a closure that captures this address",
                                contentsOf(capture),
                                shadows.leavesOf(types.rawPointer)));
    else if (!isKnown)
      shadow.append(shadowOf(capture));
  }
  // Twice, so that it is a tuple.
  held.append(2, types.unit);
  site.captures = context.getTuple(held);
  Node *handle =
      shadow.empty() ? graph.undefined(shadows.handle) : fresh(site.captures);
  if (!shadow.empty())
    write(cells(handle, site.captures), shadow, Fills);
  auto known = function->is(NodeKind::Closure)
                   ? sites.end()
                   : llvm::find_if(sites, [&](const Site &other) {
                       return other.node->data == function->data;
                     });
  uint64_t number = known - sites.begin();
  if (known == sites.end())
    sites.push_back(site);
  return {op(LinearOp::Capture, shadows.handle, function, number,
             IsAlwaysVaried | (function->flags & OnStack)),
          handle};
}

Shadow Linearizer::restoreCaptures(Node *node) {
  const Site &site = sites[node->bits];
  Shadow closure = shadowOf((*node)[0]);
  node->operands = {closure[0]};
  return read(cells(closure[1], site.captures),
              shadows.leavesOf(site.captures));
}
