// swift-tools-version: 6.0
//
//   witness-opt compile . --module-name=Model --function=loss --wrt=curve -o Sources/Model/Native
//   swift run

import PackageDescription

let package = Package(
  name: "Fit",
  targets: [
    // SwiftPM builds Native/Derivatives.swift with the rest, and the linker needs the object.
    .target(
      name: "Model",
      exclude: ["Native/Derivatives.h", "Native/Derivatives.o"],
      linkerSettings: [
        .unsafeFlags([Context.packageDirectory + "/Sources/Model/Native/Derivatives.o"])
      ]),
    .executableTarget(name: "Fit", dependencies: ["Model"]),
  ])
