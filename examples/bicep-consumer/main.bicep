@description('What `capacity-buffer placement --format bicepparam` writes.')
param placement object

@description('An existing subnet for the scale set.')
param subnetId string

@description('The public key of the administrator.')
param sshPublicKey string

@minValue(0)
param instances int = 3

@description('With location, names the first choice or one of its fallbacks. Deploy one scale set for each that you use.')
param sku string = placement.sku

@description('The region of the subnet.')
param location string = placement.location

param name string = 'web'
param adminUsername string = 'azureuser'

// Bicep keeps no state, so a choice by free count would move the scale set at a later deployment.
var choices = concat(placement.closed ? [] : [placement], placement.fallbacks)
var choice = filter(choices, each => each.sku =~ sku && each.location =~ replace(location, ' ', ''))[0]

resource scaleSet 'Microsoft.Compute/virtualMachineScaleSets@2024-03-01' = {
  name: name
  location: location
  sku: {
    name: choice.sku
    capacity: instances
  }
  zones: choice.zones
  properties: {
    orchestrationMode: 'Uniform'
    upgradePolicy: { mode: 'Manual' }
    // A reservation needs both.
    singlePlacementGroup: false
    platformFaultDomainCount: 1
    // Extra instances would take reserved places from other consumers.
    overprovision: false
    virtualMachineProfile: {
      capacityReservation: {
        capacityReservationGroup: { id: choice.groupId }
      }
      osProfile: {
        computerNamePrefix: name
        adminUsername: adminUsername
        linuxConfiguration: {
          disablePasswordAuthentication: true
          ssh: {
            publicKeys: [{ path: '/home/${adminUsername}/.ssh/authorized_keys', keyData: sshPublicKey }]
          }
        }
      }
      storageProfile: {
        imageReference: { publisher: 'Canonical', offer: 'ubuntu-24_04-lts', sku: 'server', version: 'latest' }
        osDisk: {
          createOption: 'FromImage'
          managedDisk: { storageAccountType: 'Premium_LRS' }
        }
      }
      networkProfile: {
        networkInterfaceConfigurations: [
          {
            name: 'primary'
            properties: {
              primary: true
              ipConfigurations: [{ name: 'primary', properties: { subnet: { id: subnetId } } }]
            }
          }
        ]
      }
    }
  }
}

@description('By zone, when the parameters file was written.')
output freeBeforeDeployment object = choice.free
