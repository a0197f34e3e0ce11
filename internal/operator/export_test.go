package operator

var CheckNewConnection = checkNewConnection
