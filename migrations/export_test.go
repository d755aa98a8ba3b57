package migrations

var Render = Layout.render
