version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - depguard
    - revive
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/highball-mpi/highball/abi/standard] # its names all start with MPI_
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
    # Imports point down this list only:
    #   cmd, mpi, abi > rank > launch, dynamic, diagnose, tool > file, rma, splittype > comm > coll > p2p > transport > leaves
    # Each rule keeps one layer from all those below it.
    depguard:
      rules:
        internal:
          files: ["**/internal/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/cmd, desc: the faces lie above internal }
            - { pkg: github.com/highball-mpi/highball/mpi, desc: the faces lie above internal }
            - { pkg: github.com/highball-mpi/highball/abi, desc: the faces lie above internal }
        without-cgo:
          files: ["**/abi/core/*/*.go"]
          deny:
            - { pkg: C, desc: ask for it through package program }
        below-rank:
          files: ["**/internal/{launch,dynamic,diagnose,tool,splittype,file,rma,comm,coll,p2p,transport,group,vtopo,datatype,reduce,bootstrap,topology,param,mpierr,attr,info,callsite,cpu,ring,spinlock,heap,memcopy,scratch,netif,procfs,threads,trace,textfile,ownsocket,descriptor,threads,ulimit}/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/internal/rank, desc: imports point down only }
        below-launch:
          files: ["**/internal/{splittype,file,rma,comm,coll,p2p,transport,group,vtopo,datatype,reduce,bootstrap,topology,param,mpierr,attr,info,callsite,cpu,ring,spinlock,heap,memcopy,scratch,netif,procfs,threads,trace,textfile,ownsocket,descriptor,threads,ulimit}/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/internal/launch, desc: imports point down only }
            - { pkg: github.com/highball-mpi/highball/internal/dynamic, desc: imports point down only }
            - { pkg: github.com/highball-mpi/highball/internal/diagnose, desc: imports point down only }
            - { pkg: github.com/highball-mpi/highball/internal/tool, desc: imports point down only }
        below-file:
          files: ["**/internal/{comm,coll,p2p,transport,group,vtopo,datatype,reduce,bootstrap,topology,param,mpierr,attr,info,callsite,cpu,ring,spinlock,heap,memcopy,scratch,netif,procfs,threads,trace,textfile,ownsocket,descriptor,threads,ulimit}/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/internal/file, desc: imports point down only }
            - { pkg: github.com/highball-mpi/highball/internal/rma, desc: imports point down only }
            - { pkg: github.com/highball-mpi/highball/internal/splittype, desc: imports point down only }
        below-comm:
          files: ["**/internal/{coll,p2p,transport,group,vtopo,datatype,reduce,bootstrap,topology,param,mpierr,attr,info,callsite,cpu,ring,spinlock,heap,memcopy,scratch,netif,procfs,threads,trace,textfile,ownsocket,descriptor,threads,ulimit}/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/internal/comm, desc: imports point down only }
        below-coll:
          files: ["**/internal/{p2p,transport,group,vtopo,datatype,reduce,bootstrap,topology,param,mpierr,attr,info,callsite,cpu,ring,spinlock,heap,memcopy,scratch,netif,procfs,threads,trace,textfile,ownsocket,descriptor,threads,ulimit}/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/internal/coll, desc: imports point down only }
        below-p2p:
          files: ["**/internal/{transport,group,vtopo,datatype,reduce,bootstrap,topology,param,mpierr,attr,info,callsite,cpu,ring,spinlock,heap,memcopy,scratch,netif,procfs,threads,trace,textfile,ownsocket,descriptor,threads,ulimit}/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/internal/p2p, desc: imports point down only }
        below-transport:
          files: ["**/internal/{group,vtopo,datatype,reduce,bootstrap,topology,param,mpierr,attr,info,callsite,cpu,ring,spinlock,heap,memcopy,scratch,netif,procfs,threads,trace,textfile,ownsocket,descriptor,threads,ulimit}/**"]
          deny:
            - { pkg: github.com/highball-mpi/highball/internal/transport, desc: imports point down only }
  exclusions:
    rules:
      # These test a transport under the real engine.
      - { path: internal/transport/.*/engine_test\.go, linters: [depguard] }
      # Only generated code calls these. The standard describes the bodies, and package bind's comment the converters.
      - path: abi/core/(bind|mpit)/
        text: "exported (function|method) "

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
