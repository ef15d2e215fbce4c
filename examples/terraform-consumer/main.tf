terraform {
  required_version = ">= 1.4"
  required_providers {
    azurerm  = { source = "hashicorp/azurerm", version = "~> 4.0" }
    external = { source = "hashicorp/external", version = "~> 2.3" }
  }
}

provider "azurerm" {
  features {}
  subscription_id = var.subscription_id
}

data "external" "placement" {
  program = [
    "capacity-buffer", "placement", "--format", "terraform",
    "--hub", var.hub,
    "--resource-group", "capacity",
    "--buffer", "storage",
    "--sku", "Standard_L8as_v3",
    "--subscription", var.subscription_id,
  ]
}

locals {
  placement = data.external.placement.result

  first_choice = {
    sku      = local.placement.sku
    location = local.placement.location
    groupId  = local.placement.groupId
    zones    = jsondecode(local.placement.zones)
    free     = jsondecode(local.placement.free)
  }
  choices = concat(
    jsondecode(local.placement.closed) ? [] : [local.first_choice],
    jsondecode(local.placement.fallbacks),
  )

  # Every size and zone that the buffer has in the subnet's region, in order of preference.
  candidates = flatten([
    for choice in local.choices : [
      for zone in coalescelist(choice.zones, ["regional"]) : {
        size     = choice.sku
        group_id = choice.groupId
        zone     = zone == "regional" ? null : zone
        free     = lookup(choice.free, zone, 0)
      }
    ] if choice.location == lower(replace(var.location, " ", ""))
  ])
  with_room = [for candidate in local.candidates : candidate if candidate.free > 0]
}

# Free counts change between plans, and a change of zone would replace the VM. So the first answer is kept.
resource "terraform_data" "chosen" {
  # With nothing free, Azure starts the VM only if it has ordinary capacity.
  input = try(local.with_room[0], local.candidates[0], null)

  lifecycle {
    ignore_changes = [input]
    precondition {
      condition     = length(local.candidates) > 0
      error_message = "The buffer has no choice in ${var.location}. Use a subnet in: ${join(", ", distinct(local.choices[*].location))}."
    }
  }
}

resource "azurerm_network_interface" "db" {
  name                = "db"
  resource_group_name = var.resource_group_name
  location            = var.location

  ip_configuration {
    name                          = "primary"
    subnet_id                     = var.subnet_id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_linux_virtual_machine" "db" {
  name                = "db"
  resource_group_name = var.resource_group_name
  location            = var.location

  size                          = terraform_data.chosen.input.size
  zone                          = terraform_data.chosen.input.zone
  capacity_reservation_group_id = terraform_data.chosen.input.group_id

  network_interface_ids = [azurerm_network_interface.db.id]
  admin_username        = "azureuser"

  admin_ssh_key {
    username   = "azureuser"
    public_key = var.ssh_public_key
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Premium_LRS"
  }

  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = "latest"
  }
}
