mpi = dependency('ompi-c', required: false, include_type: 'system')
mpirun = find_program('mpirun', required: false)
if not mpi.found() or not mpirun.found()
  subdir_done()
endif

ranks = executable('ranks', 'ranks.c', dependencies: [gpuplug_dep, mpi])
mpi_environment = {
  # One machine: no ssh, and no network between the ranks.
  'OMPI_MCA_plm': 'isolated',
  'OMPI_MCA_pml': 'ob1',
  'OMPI_MCA_btl': 'self,vader',
  # Open MPI leaks from modules that it has unloaded, which no suppression can name.
  'LSAN_OPTIONS': 'detect_leaks=0',
}
foreach device, how : devices
  test('example-mpi-' + device, with_device,
    args: [mpirun.full_path(), '--allow-run-as-root', '--oversubscribe', '--bind-to', 'none',
      '-n', device == 'gpu' ? '2' : '4', ranks, device],
    depends: helper_programs, kwargs: how + {'env': how['env'] + mpi_environment})
endforeach
