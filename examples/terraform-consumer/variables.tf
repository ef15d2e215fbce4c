variable "hub" {
  description = "The id of the subscription that holds the buffer."
  type        = string
}

variable "subscription_id" {
  description = "The id of the subscription that the VM runs in."
  type        = string
}

variable "resource_group_name" {
  description = "An existing resource group for the VM."
  type        = string
}

variable "subnet_id" {
  description = "An existing subnet for the VM."
  type        = string
}

variable "location" {
  description = "The subnet's region."
  type        = string
  default     = "eastus"
}

variable "ssh_public_key" {
  description = "The public key of the VM's administrator."
  type        = string
}
