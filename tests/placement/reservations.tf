resource "azurerm_capacity_reservation_group" "database" {
  name                = "Database"
  resource_group_name = azurerm_resource_group.legacy.name
  location            = "East US"
  zones               = ["1", "2"]
  tags                = { team = "data" }
}

resource "azurerm_capacity_reservation" "database" {
  for_each                      = { "1" = 5, "2" = 2 }
  name                          = "Zone-${each.key}"
  capacity_reservation_group_id = azurerm_capacity_reservation_group.database.id
  zone                          = each.key
  sku {
    name     = "Standard_L8as_v3"
    capacity = each.value
  }
}

resource "azurerm_capacity_reservation_group" "batch" {
  name                = "batch"
  resource_group_name = azurerm_resource_group.legacy.name
  location            = "East US"
}

resource "azurerm_capacity_reservation" "batch" {
  name                          = "batch"
  capacity_reservation_group_id = azurerm_capacity_reservation_group.batch.id
  sku {
    name     = "Standard_D4s_v5"
    capacity = 3
  }
}
