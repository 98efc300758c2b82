// The numbers in values, as a row.

#include "witness/Eval/RuntimeValue.h"

using namespace witness;
using Form = RuntimeValue::Kind;

template <typename Values, typename Visit>
static void forEachLeaf(Values &&values, const Visit &visit) {
  for (auto &value : values)
    value.kind == Form::Scalar ? visit(value.scalar)
                               : forEachLeaf(value.elements, visit);
}

SmallVector<Scalar *, 8>
witness::leavesOf(llvm::MutableArrayRef<RuntimeValue> values) {
  SmallVector<Scalar *, 8> leaves;
  forEachLeaf(values, [&](Scalar &leaf) { leaves.push_back(&leaf); });
  return leaves;
}

Numbers witness::numbersOf(ArrayRef<RuntimeValue> values) {
  Numbers numbers;
  forEachLeaf(values, [&](Scalar leaf) { numbers.push_back(numberOf(leaf)); });
  return numbers;
}

static void appendLike(ArrayRef<RuntimeValue> shape,
                       ArrayRef<RuntimeValue> values,
                       SmallVectorImpl<Scalar> &scalars) {
  for (auto [index, place] : llvm::enumerate(shape)) {
    const RuntimeValue *value =
        index < values.size() ? &values[index] : nullptr;
    if (value && (value->kind != place.kind || value->index != place.index))
      value = nullptr;
    if (place.kind == Form::Scalar)
      scalars.push_back(value ? value->scalar : Scalar{place.scalar.type});
    else if (place.keys.empty() || !value)
      appendLike(place.elements,
                 value ? ArrayRef(value->elements) : ArrayRef<RuntimeValue>(),
                 scalars);
    else
      for (auto [key, element] : llvm::zip(place.keys, place.elements)) {
        const RuntimeValue *found = value->find(key);
        appendLike(element, {found, size_t(found != nullptr)}, scalars);
      }
  }
}

SmallVector<Scalar, 8> witness::scalarsLike(ArrayRef<RuntimeValue> shape,
                                            ArrayRef<RuntimeValue> values) {
  SmallVector<Scalar, 8> scalars;
  appendLike(shape, values, scalars);
  return scalars;
}

Numbers witness::numbersLike(ArrayRef<RuntimeValue> shape,
                             ArrayRef<RuntimeValue> values) {
  return Numbers(llvm::map_range(scalarsLike(shape, values), numberOf));
}
