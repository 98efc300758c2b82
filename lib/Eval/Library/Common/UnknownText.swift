// Values are not described, but code that logs them still runs.

var lastSerialNumber: UInt64 = 0

func serialNumber() -> UInt64 {
  lastSerialNumber += 1
  return lastSerialNumber
}

/// Has the form of a foreign string, which the library reads only through functions that have no
/// body. No two have the same bits, since the library would call those equal.
func unknownText() -> String {
  let immortalAndForeign: UInt64 = 0x9000_0000_0000_0000
  return String(_StringGuts(_StringObject(rawUncheckedValue: (serialNumber(), immortalAndForeign))))
}
