<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/clvision/models">
    <file>people.yml</file>
    <file>people-daimler.yml</file>
  </gresource>
</gresources>
