// Computes sample functions and their derivatives, for code that calls them.

#include "SampleFunctions.h"
#include "Marshaller.h"
#include "witness/Eval/Derivative.h"
#include "llvm/Support/xxhash.h"

using namespace witness;
using namespace witness::eval;

namespace {
/// y[k] = c[k] + sum of a[k][j] x[j] + b[k] sin(sum of w[j] x[j])
class SampleFormula {
public:
  SampleFormula(uint32_t number, ArrayRef<Scalar *> inputs)
      : number(number), inputs(inputs) {
    for (auto [j, x] : llvm::enumerate(inputs))
      phase += weight(wave, j) * x->asReal();
  }

  double valueOf(uint32_t k) const {
    double value =
        coefficient(k, constant) + coefficient(k, wave) * std::sin(phase);
    for (auto [j, x] : llvm::enumerate(inputs))
      value += weight(k, j) * x->asReal();
    return value;
  }
  double partial(uint32_t k, uint32_t j) const {
    return weight(k, j) +
           coefficient(k, wave) * std::cos(phase) * weight(wave, j);
  }

private:
  static constexpr uint32_t wave = UINT32_MAX, constant = wave - 1;

  /// From 1/4 to 3/4, of either sign.
  double coefficient(uint32_t row, uint32_t column) const {
    std::array key{number, row, column};
    uint64_t hash = llvm::xxh3_64bits(
        {reinterpret_cast<const uint8_t *>(key.data()), sizeof(key)});
    return double(16 + hash % 33) / (hash >> 63 ? 64 : -64);
  }
  /// So that a fold over a long array stays of a modest size.
  double weight(uint32_t row, uint32_t column) const {
    return coefficient(row, column) / std::sqrt(double(inputs.size()));
  }

  uint32_t number;
  ArrayRef<Scalar *> inputs;
  double phase = 0;
};

/// The floats of some values that derivatives are about.
struct Floats {
  void add(RuntimeValue &value, const TypeInfo &type) {
    if (type.is(TypeClass::Real))
      all.push_back(&value.scalar);
    for (auto [index, element] : llvm::enumerate(value.elements))
      if (!type.isRecord() || !type.members[index].isNoDerivative)
        add(element, typeOfElement(type, value, index));
  }

  SmallVector<Scalar *, 8> all;
};
} // namespace

/// The entries of the formal results and then of the inout parameters.
static SmallVector<Convention::Entry, 4>
resultEntriesOf(const Convention &convention) {
  SmallVector<Convention::Entry, 4> entries = convention.results;
  llvm::copy_if(convention.parameters, std::back_inserter(entries),
                std::mem_fn(&Convention::Entry::isInout));
  return entries;
}

static Floats floatsOf(RuntimeValues &values,
                       ArrayRef<Convention::Entry> entries) {
  Floats floats;
  for (auto [value, entry] : llvm::zip(values, entries))
    if (!entry.isNoDerivative)
      floats.add(value, *entry.type);
  return floats;
}

/// Any value of the type. `budget` is the parts that may still be made.
static RuntimeValue makeShape(const TypeInfo &type, uint32_t number,
                              int &budget) {
  if (type.isScalar())
    return RuntimeValue::of(type.scalar.isFloat
                                ? Scalar::real(type.scalar, 1)
                                : Scalar::integer(type.scalar, 1 + number % 2));
  if (--budget < 0 || (type.isEnum() && type.members.empty()))
    return {};
  if (type.isEnum()) {
    uint32_t index = type.is(TypeClass::Optional);
    return RuntimeValue::enumCase(
        index, makeShape(*type.members[index].type, number, budget));
  }
  if (!type.isRecord() && !type.isList())
    return {};
  RuntimeValue list = RuntimeValue::list({});
  for (size_t index = 0;
       index < (type.isArray() ? 3 : type.lanes + type.members.size()); ++index)
    list.elements.push_back(
        makeShape(typeOfElement(type, list, index), number, budget));
  return list;
}

RuntimeValues SampleFunctions::evaluate(const Record &record,
                                        RuntimeValues arguments) {
  const Convention &convention = *record.original;
  RuntimeValues results;
  int budget = limits::valueDepth;
  for (const Convention::Entry &result : convention.results) {
    const auto *alike = llvm::find_if(convention.parameters,
                                      [&](const Convention::Entry &parameter) {
                                        return parameter.type == result.type;
                                      });
    results.push_back(alike != convention.parameters.end()
                          ? arguments[alike - convention.parameters.begin()]
                          : makeShape(*result.type, record.number, budget));
  }
  for (auto [argument, parameter] : llvm::zip(arguments, convention.parameters))
    if (parameter.isInout)
      results.push_back(argument);
  for (Scalar *leaf : leavesOf(results))
    leaf->slope = 0;

  Machine &machine = marshaller.machine;
  Floats inputs = floatsOf(arguments, convention.parameters),
         outputs = floatsOf(results, resultEntriesOf(convention));
  SampleFormula formula(record.number, inputs.all);
  if (!machine.spend(inputs.all.size() * outputs.all.size()))
    return results;
  for (auto [k, y] : llvm::enumerate(outputs.all)) {
    *y = Scalar::real(y->type, formula.valueOf(k), machine.options.precision);
    for (auto [j, x] : llvm::enumerate(inputs.all))
      y->slope += machine
                      .chain(*y, *x,
                             [&, k = k, j = j] {
                               return Partials{formula.partial(k, j)};
                             })
                      .slope;
  }
  return results;
}

/// Gives the linear map's formal results, and then its inout parameters.
RuntimeValues SampleFunctions::applyLinearMap(Role role, Record record,
                                              const Convention &map,
                                              ArrayRef<RuntimeValue> given) {
  Machine &machine = marshaller.machine;
  SmallVector<Convention::Entry, 4> parameters = record.original->parameters,
                                    results = resultEntriesOf(*record.original);
  // The zero tangents of the values that have any, and the entries of those.
  auto makeTangents = [&](const RuntimeValues &values,
                          SmallVectorImpl<Convention::Entry> &entries) {
    RuntimeValues tangents;
    SmallVector<Convention::Entry, 4> kept;
    for (auto [value, entry] : llvm::zip(values, entries)) {
      if (entry.isNoDerivative)
        continue;
      const TypeInfo &space = marshaller.types.tangentOf(*entry.type);
      tangents.push_back(uniformTangent(value, *entry.type, space, 0)
                             .value_or(RuntimeValue()));
      kept.push_back({&space, entry.isIndirect, entry.isInout});
    }
    entries = kept;
    return tangents;
  };
  Floats inputs = floatsOf(record.arguments, parameters),
         outputs = floatsOf(record.results, results);
  RuntimeValues from = makeTangents(record.arguments, parameters),
                to = makeTangents(record.results, results);
  if (floatsOf(from, parameters).all.size() != inputs.all.size() ||
      floatsOf(to, results).all.size() != outputs.all.size())
    machine.refuse("cannot make a closure on a type whose tangent has other "
                   "numbers than itself");
  if (role == Pullback) {
    std::swap(from, to);
    std::swap(parameters, results);
  }
  if (given.size() != from.size() || map.semanticResults().size() != to.size())
    machine.refuse("cannot make a closure whose derivative has this type");
  if (!machine.spend(inputs.all.size() * outputs.all.size()))
    return {};

  for (auto [leaf, number] :
       llvm::zip(leavesOf(from), scalarsLike(from, given)))
    *leaf = number;
  SampleFormula formula(record.number, inputs.all);
  Floats sources = floatsOf(from, parameters), targets = floatsOf(to, results);
  for (auto [row, target] : llvm::enumerate(targets.all)) {
    double sum = 0, slope = 0;
    for (auto [column, source] : llvm::enumerate(sources.all)) {
      double partial = role == Pullback ? formula.partial(column, row)
                                        : formula.partial(row, column);
      sum += partial * source->asReal();
      slope +=
          machine.chain(*source, *source, [&] { return Partials{partial}; })
              .slope;
    }
    *target = Scalar::real(target->type, sum, machine.options.precision);
    target->slope = slope;
  }
  RuntimeValues ordered;
  for (bool isInout : {false, true})
    for (auto [value, entry] : llvm::zip(to, results))
      if (entry.isInout == isInout)
        ordered.push_back(std::move(value));
  return ordered;
}

void SampleFunctions::serve(Role role, const Call &type, Place frame,
                            Place direct) {
  Machine &machine = marshaller.machine;
  MemoryLayouts &layouts = marshaller.layouts;
  const Convention &convention =
      marshaller.types.describe(type.callee).convention;
  uint64_t index = frame.read();
  bool isDerivative = role == JVP || role == VJP;
  if (index >= records.size() ||
      convention.parameters.size() != type.numParameters)
    return machine.refuse("it calls an unknown value");
  SmallVector<Place, 8> places;
  const MemoryLayout &frameLayout = marshaller.translator.parametersOf(type);
  for (auto [n, argument] : llvm::enumerate(type.arguments)) {
    Place &place = places.emplace_back(frame + frameLayout.part(n + 1).offset);
    if (TypeId pointee =
            marshaller.translator.specializer.rules.pointeeOf(argument.type))
      place = machine.accessWithShadow(place.read(), layouts.of(pointee).size,
                                       layouts.of(pointee).hasNarrowFloat);
  }
  ArrayRef<Place> parameters = ArrayRef(places).take_back(type.numParameters);
  RuntimeValues arguments;
  marshaller.bytesRead = 0;
  for (auto [place, parameter] : llvm::zip(parameters, convention.parameters))
    arguments.push_back(marshaller.read(place, *parameter.type));

  // The caller's types may be spelled otherwise, but have the same numbers.
  Record record = records[index];
  Convention own = convention;
  if (role <= VJP) {
    if (isDerivative && !own.results.empty())
      own.results.pop_back();
    if (own.parameters.size() != record.original->parameters.size() ||
        own.results.size() != record.original->results.size() ||
        !llvm::all_of(llvm::zip(own.parameters, record.original->parameters),
                      [&](auto pair) {
                        return std::get<0>(pair).type->kind ==
                               std::get<1>(pair).type->kind;
                      }))
      machine.refuse("it calls a closure with other arguments than it takes");
  }
  if (machine.hasFailed())
    return;
  RuntimeValues results =
      role <= VJP ? evaluate(record, arguments)
                  : applyLinearMap(role, record, convention, arguments);

  SmallVector<Place, 4> targets;
  const MemoryLayout &directLayout = layouts.of(type.result);
  uint32_t nextIndirect = 0, nextDirect = 0;
  for (const Convention::Entry &result : convention.results)
    targets.push_back(result.isIndirect ? places[nextIndirect++]
                      : type.results.size() == 1
                          ? direct
                          : direct + directLayout.part(nextDirect++).offset);
  if (isDerivative) {
    if (convention.results.empty() ||
        layouts.of(convention.results.back().type->type).size != 2 * wordSize)
      return machine.refuse(
          "it calls a closure with other arguments than it takes");
    records.push_back({record.number, record.original, arguments, results});
    targets.pop_back_val().write(std::array<uint64_t, 2>{
        entryOf(role == JVP ? Differential : Pullback), records.size() - 1});
  }
  for (auto [place, parameter] : llvm::zip(parameters, convention.parameters))
    if (parameter.isInout)
      targets.push_back(place);
  for (auto [place, value, info] :
       llvm::zip(targets, results, own.semanticResults())) {
    std::memset(place.bytes, 0, layouts.of(info->type).size);
    marshaller.write(place, value, *info);
  }
}

uint64_t SampleFunctions::entryOf(Role role) {
  if (!entries[role])
    entries[role] = marshaller.translator.addHostFunction(
        [this, role](const Call &type, Place frame, Place direct) {
          serve(role, type, frame, direct);
        });
  return entries[role];
}

void SampleFunctions::write(Place place, uint32_t number,
                            const TypeInfo &type) {
  // Such a context is in no block, and so is not counted.
  uint64_t context = records.size();
  records.push_back({number, &type.convention});
  for (Role role : {Original, JVP, VJP})
    if (role == Original || type.convention.isDifferentiable)
      (place + size_t(role) * 2 * wordSize)
          .write(std::array{entryOf(role), context});
}
