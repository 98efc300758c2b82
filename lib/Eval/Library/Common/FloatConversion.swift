extension BinaryFloatingPoint {
  /// Converts by one instruction, since going through the bits would lose the number's slope.
  init<Source: BinaryFloatingPoint>(standard source: Source) {
    if let value = source as? Double {
      self.init(value)
    } else if let value = source as? Float {
      self.init(value)
    } else if let value = source as? Float16 {
      self.init(Float(value))
    } else if let value = source as? Float80 {
      self.init(value)
    } else {
      refuse("cannot convert a floating-point type that is not the standard library's")
    }
  }

  @_silgen_name("$sSBsE8_convert4fromx5value_Sb5exacttqd___tSBRd__lFZ")
  public static func convert<Source: BinaryFloatingPoint>(
    float source: Source
  ) -> (value: Self, exact: Bool) {
    let value = Self(standard: source)
    return (value, Source(standard: value) == source)
  }
}

extension BinaryFloatingPoint where RawSignificand: FixedWidthInteger {
  /// The widest float holds every integer exactly, so this rounds once.
  @_silgen_name(
    "$sSBss17FixedWidthInteger14RawSignificandRpzrlE8_convert4fromx5value_Sb5exacttqd___tSzRd__lFZ")
  public static func convert<Source: BinaryInteger>(
    integer source: Source
  ) -> (value: Self, exact: Bool) {
    if source.bitWidth > 64 { refuse("cannot convert an integer of more than 64 bits") }
    return convert(float: Float80(source))
  }
}
