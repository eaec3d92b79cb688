package hooks

var DiagnoseWith = diagnose
