package main

import (
	"strings"

	"github.com/highball-mpi/highball/abi/foreign"
)

// peerTypes are the derived types in other MPIs' modules, as gfortran spells them.
var peerTypes = strings.Fields("Mpi_comm Mpi_datatype Mpi_errhandler Mpi_file Mpi_group Mpi_info " +
	"Mpi_message Mpi_op Mpi_request Mpi_session Mpi_status Mpi_win")

// peerData writes the variables that programs import from another MPI's modules.
func peerData(a abi, tables []*foreign.ABI) *output {
	o := new(output)
	o.Line("/* %s */\n#include \"peer_data.h\"", notice)
	for _, module := range a.typeModules {
		for _, name := range peerTypes {
			size := "sizeof(int)"
			if name == "Mpi_status" {
				size = "sizeof(hb_fortran_status)"
			}
			typeTable(o, module, module+"_"+name, size)
		}
	}
	if a.pointerModule != "" {
		typeTable(o, a.pointerModule, "__iso_c_binding_C_ptr", "sizeof(void *)")
		typeTable(o, a.pointerModule, "__iso_c_binding_C_funptr", "sizeof(void *)")
	}
	for _, table := range tables {
		if a.name == "openmpi" && table.Name == a.name {
			handleVariables(o, table)
		}
	}
	return o
}

// typeTable has gfortran's hash of the type's name, which SAME_TYPE_AS compares.
func typeTable(o *output, module, name, size string) {
	var hash uint32
	for _, c := range []byte(name) {
		hash = hash*65599 + uint32(c)
	}
	o.Line("HB_TYPE_TABLE(%s, %s, %d, %s);", module, name, hash%100_000_000, size)
}

// handleVariables serves Open MPI 3, whose mpi_f08 has variables for the predefined handles.
func handleVariables(o *output, table *foreign.ABI) {
	for _, c := range table.Constants {
		if c.Size > 0 && strings.HasPrefix(c.Name, "MPI_") {
			o.Line("int ompi_f08_%s = %d;", strings.TrimSuffix(strings.ToLower(c.Name), "_t"), c.Fortran)
		}
	}
}
