// Adds to a graph the nodes that compute the shadow of each value, whether that
// will turn out to vary or not.

#ifndef WITNESS_LIB_DIFFERENTIATE_LINEARIZER_H
#define WITNESS_LIB_DIFFERENTIATE_LINEARIZER_H

#include "Rules.h"

namespace witness::ad {

/// A place in the code that makes a function value.
struct Site {
  /// The Closure, or else the Function, in a graph that lasts.
  const Node *node;
  /// A tuple of what it holds, with pointers for addresses. Its handle is for
  /// one element of this type.
  TypeId captures;
  /// Of each captured address. Its handle and position are in those cells.
  SmallVector<Place, 2> places;
};

/// The leaves of a call's inputs are those of its arguments, in order. An
/// Invoke has the two of the callee after them. Its outputs are those of its
/// indirect results and inout arguments, and then those of its direct result.
SmallVector<Leaf> inputLeavesOf(Shadows &shadows, const Call &type);
SmallVector<Leaf> outputLeavesOf(Shadows &shadows, const Call &type);
/// The type that has an argument's shadow.
inline TypeId valueTypeOf(const opt::Types &types, const Passed &argument) {
  return types.rules.isAddress(argument.type) ? types.pointeeOf(argument.type)
                                              : argument.type;
}
inline bool isInput(const Passed &argument) {
  return argument.convention != Modifier::Out;
}
inline bool isOutput(const Passed &argument) {
  return argument.convention == Modifier::Out || opt::isInout(argument);
}

class Linearizer : ShadowBuilder {
public:
  Linearizer(opt::Optimizer &optimizer, Shadows &shadows, Rules &rules,
             std::deque<Site> &sites, Graph &graph)
      : ShadowBuilder(shadows, graph), optimizer(optimizer), rules(rules),
        sites(sites) {}

  /// Without a type, the graph has marks in place of inputs and outputs.
  void run(const Call *type);

private:
  Shadow shadowOf(Node *value);
  Node *onlyShadowOf(Node *value) { return shadowOf(value)[0]; }
  Place placeOf(Node *address) { return places[address]; }
  ArrayRef<Leaf> pointeeLeaves(const Node *address) {
    return shadows.leavesOf(types.pointeeOf(address->type));
  }
  /// Of a value, or of what an address points to.
  Shadow contentsOf(Node *operand) {
    return types.rules.isAddress(operand->type)
               ? read(placeOf(operand), pointeeLeaves(operand))
               : shadowOf(operand);
  }
  Shadow contentsOfAll(ArrayRef<Node *> operands);
  Place placeForLocal(Node *address);
  void findEscapes();
  void followFreeze(Node *node);

  void enter(const Call &type);
  void leave(const Call &type, const Node &terminator);
  Shadow linearize(Node *node);
  Shadow linearizeBuiltin(Node *node);
  Shadow linearizeAggregate(Node *node);
  Place project(Node *node);
  Shadow convertShadow(Node *node, ArrayRef<Node *> shadow, TypeId from,
                       TypeId to);
  Shadow findLostBits(Node *node);

  // Memory.cpp
  Shadow linearizeOther(Node *node);
  Shadow linearizeCast(Node *node);
  Node *pointerTo(Node *address);
  Place placeAt(Node *pointer, TypeId element);
  Node *ownedHandle(Node *handle);
  Place erase(Node *existential, TypeId concrete);

  // Calls.cpp
  void lendArrays(Node *call);
  Shadow linearizeCall(Node *call);
  bool linearizeGenericArithmetic(Node *call);
  bool giveCellsToTable(Node *call);
  Shadow capture(Node *function);
  Shadow restoreCaptures(Node *node);

  opt::Optimizer &optimizer;
  Rules &rules;
  std::deque<Site> &sites;
  opt::NodeMap<Shadow> values;
  opt::NodeMap<Place> places;
  /// The locals whose address a pointer or a closure holds.
  opt::NodeMap<char> escapes;
  enum class Frozen : uint8_t { Not, Partly, Wholly };
  opt::NodeMap<Frozen> frozen;
};

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_LINEARIZER_H
