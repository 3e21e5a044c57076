<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/clvision/watch">
    <file>index.html</file>
    <file>watch.css</file>
    <file>watch.js</file>
  </gresource>
</gresources>
