// Each public function is differentiated, and checked in both modes.
import Glibc
import _Differentiation

public func mapped(_ x: Double, _ y: Double) -> Double {
  [1.0, 2.5, -3.0].map { $0 * x + y }.reduce(1, *)
}
public func zipped(_ x: Double, _ y: Double) -> Double {
  let a = [x, y, x * y]
  return zip(a, a.reversed()).map(*).reduce(0, +)
}
public func greatest(_ x: Double, _ y: Double) -> Double {
  [x, y, x * y + 0.3].max()! * [x + 0.1, 2 * y].min()!
}
public func iterated(_ v: [Double]) -> Double {
  var total = 0.0
  for value in v { total += sin(value) }
  for (i, value) in v.enumerated() where i % 2 == 0 { total += value * Double(i) }
  v.forEach { total *= cos($0) }
  return total
}
public func filtered(_ v: [Double]) -> Double {
  v.filter { $0 > 0 }.compactMap { $0 < 5 ? $0 * $0 : nil }.flatMap { [$0, sin($0)] }.reduce(0, +)
}
public func sorting(_ v: [Double]) -> Double {
  v.sorted().enumerated().reduce(0) { $0 + Double($1.offset + 1) * $1.element }
}
public func slices(_ v: [Double], _ x: Double) -> Double {
  var w = v + [x, 2, x * x]
  w[1...].reverse()
  let tail = Array(w.dropFirst())
  return tail.prefix(2).reduce(0, +) * w.suffix(1).first! + w[0..<2].reduce(1, *) + w.last!
}
public func edited(_ v: [Double], _ x: Double) -> [Double] {
  var w = v
  w.append(x)
  w.insert(x * x, at: 0)
  w.append(contentsOf: v)
  w.swapAt(0, 1)
  let removed = w.removeLast()
  w += [removed * x, 3]
  w.remove(at: 1)
  w[0] *= w.popLast()!
  return w
}
public func copied(_ x: Double, _ y: Double) -> Double {
  var a = [x, y, 1]
  var history = [[Double]]()
  for step in 0..<10 {
    history.append(a)
    a[step % 3] = sin(a[(step + 1) % 3]) * y
  }
  return history.reduce(0) { $0 + $1[0] * $1[2] }
}
public func matrices(_ m: [[Double]], _ x: Double) -> [[Double]] {
  var result = m.map { [Double](repeating: x, count: $0.count) }
  for i in m.indices {
    for j in m[i].indices { result[i][j] *= m[i][j] + (j > 0 ? result[i][j - 1] / 8 : 1) }
  }
  return result
}
public func grid(_ x: Double, _ y: Double) -> Double {
  var g = Array(repeating: Array(repeating: x, count: 11), count: 10)
  for i in 1..<10 { for j in 1..<11 { g[i][j] = sin(g[i - 1][j]) * y + g[i][j - 1] / 2 } }
  return g[9][10]
}
public func scaleInPlace(_ v: inout [Float], _ x: Float) {
  for i in v.indices { v[i] *= x + v[0] }
}
public func reducedInto(_ v: [Double]) -> [Double] {
  v.reduce(into: [1.0]) { $0.append($0.last! * sin($1)) }
}
public func ranges(_ x: Double, _ y: Double) -> Double {
  (0..<14).map { Double($0) * x }.lazy.map { sin($0 + y) }.reduce(0, +)
}
public func dictionaries(_ x: Double, _ y: Double) -> Double {
  var table = [1: x, 2: y]
  for i in 0..<12 { table[i % 5, default: 1] *= cos(x * Double(i)) }
  table[7] = table[1]! * y
  table.removeValue(forKey: 3)
  return table[7]! + table[2]! + (table[4] ?? 0)
}
public func pointers(_ v: [Double], _ x: Double) -> Double {
  var w = [Double](unsafeUninitializedCapacity: v.count) { buffer, count in
    for i in v.indices { buffer.initializeElement(at: i, to: v[i] * x) }
    count = v.count
  }
  w.withUnsafeMutableBufferPointer { for i in $0.indices { $0[i] = sin($0[i]) } }
  return w.withUnsafeBufferPointer { $0.reduce(x, +) }
}
struct Particle { var position: SIMD2<Double>, mass: Float, name: Int }
public func particles(_ x: Double, _ y: Double) -> Double {
  var all = (0..<10).map { Particle(position: [x * Double($0), y], mass: 2, name: $0) }
  for i in 1..<all.count { all[i].position += all[i - 1].position * sin(y) }
  return all.map(\.position.x).reduce(0, +) * all[3].position.y
}
public func contiguous(_ x: Double, _ y: Double) -> Double {
  var c = ContiguousArray([x, y])
  c.reserveCapacity(20)
  for i in 0..<12 { c.append(sin(c[i]) * c[i + 1]) }
  c.removeFirst(2)
  return Array(c)[3] + Array(repeatElement(y, count: 3))[1]
}
func decay(_ x: inout Double, _ steps: Int, by rate: Double) {
  guard steps > 0 else { return }
  x = sin(x) * rate
  decay(&x, steps - 1, by: rate)
}
public func elementAsInout(_ v: [Double], _ x: Double) -> [Double] {
  var w = v
  for i in w.indices { decay(&w[i], 2, by: x) }
  return w
}
public func rows(_ x: Double, _ y: Double) -> Double {
  var a = [[Double]](repeating: (0..<12).map { sin(x * Double($0)) }, count: 12)
  let before = a
  for i in 0..<12 {
    for j in 0..<12 {
      for k in 0..<j { a[i][k] += a[j][k] * before[i][k] * y / 16 }
      for k in j..<12 { a[i][k] = sin(a[i][k] + a[k][j]) }
    }
  }
  return a[11][3] + before[5][5]
}
