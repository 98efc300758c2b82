// What keys and log messages need of strings.

import Builtin

extension _StringGuts {
  func withBytes<Result>(_ body: (UnsafeBufferPointer<UInt8>) -> Result) -> Result {
    if isForeign { refuse("the text of a described value is not made") }
    defer { _fixLifetime(self) }
    return withFastUTF8(body)
  }

  /// Swift compares text after Unicode normalization. That never changes the letters below U+0300
  /// or the Greek ones, except U+0387, so their bytes compare alike.
  func withNormalBytes<Result>(_ body: (UnsafeBufferPointer<UInt8>) -> Result) -> Result {
    withBytes { bytes in
      for index in 0..<(isASCII ? 0 : bytes.count) where bytes[index] >= 0xCC {
        let isGreek = bytes[index] == 0xCF || bytes[index] == 0xCE && bytes[index + 1] != 0x87
        if !isGreek { refuse("cannot compare or hash text that is neither Latin nor Greek") }
      }
      return body(bytes)
    }
  }
}

@_silgen_name(
  "$ss27_stringCompareWithSmolCheck__9expectingSbs11_StringGutsV_ADs01_G16ComparisonResultOtF")
public func compare(_ a: _StringGuts, _ b: _StringGuts, expecting: _StringComparisonResult) -> Bool
{
  a.withNormalBytes { a in
    b.withNormalBytes { b in
      var index = 0
      while index < a.count && index < b.count && a[index] == b[index] { index += 1 }
      if case .equal = expecting { return index == a.count && index == b.count }
      return index < b.count && (index == a.count || a[index] < b[index])
    }
  }
}

extension String {
  init(validBytes bytes: __owned [UInt8], isASCII: Bool) {
    if let small = bytes.withUnsafeBufferPointer({ _SmallString($0) }) {
      self.init(_StringGuts(small))
      return
    }
    // A long string's text is 32 bytes into its object and ends in a zero. An array's can be too.
    var bytes = bytes
    let flags = _StringObject.CountAndFlags(immortalCount: bytes.count, isASCII: isASCII)
    bytes.append(0)
    let object: Builtin.BridgeObject = Builtin.reinterpretCast(bytes._buffer._storage)
    self.init(_StringGuts(_StringObject(bridgeObject: object, countAndFlags: flags)))
  }

  @_silgen_name("$sSS6appendyySSF")
  public mutating func extend(by other: String) {
    if other._guts.isEmpty { return }
    if _guts.isEmpty {
      self = other
    } else if _guts.isForeign || other._guts.isForeign {
      self = unknownText()
    } else {
      var bytes = _guts.withBytes { Array($0) }
      other._guts.withBytes { bytes.append(contentsOf: $0) }
      self = String(validBytes: bytes, isASCII: _guts.isASCII && other._guts.isASCII)
    }
  }
  @_silgen_name("$sSS6append10contentsOfySS_tF")
  public mutating func extend(contentsOf other: String) { extend(by: other) }
  @_silgen_name("$sSS5writeyySSF")
  public mutating func extend(writing other: String) { extend(by: other) }

  @_silgen_name("$sSS15reserveCapacityyySiF")
  public mutating func ignoreReserve(_ capacity: Int) {}

  @_silgen_name("$sSS4hash4intoys6HasherVz_tF")
  public func add(to hasher: inout Hasher) {
    _guts.withNormalBytes { hasher.add(bytes: UnsafeRawBufferPointer($0)) }
    // No text has this byte, so it keeps two strings apart.
    hasher.add(0xFF as UInt8)
  }
}

/// The `init(rawValue:)` of an enum calls this.
@_silgen_name("$ss21_findStringSwitchCase5cases6stringSiSays06StaticB0VG_SStF")
public func position(among cases: [StaticString], of string: String) -> Int {
  cases.firstIndex { $0.text() == string } ?? -1
}
